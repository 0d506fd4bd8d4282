//! Each function of CUPTI's profiler takes one struct, which starts with its own size.

/// Declares such structs, and lists their fields in `$layouts`. The default is all zeros but the size.
macro_rules! sized_structs {
    ($layouts:ident; $($name:ident = $c_struct:literal { $($field:ident: $type:ty = $c_field:literal,)* })*) => {
        c_abi::c_structs! {
            $layouts;
            $($name = $c_struct {
                struct_size: usize = "structSize",
                private: usize = "pPriv",
                $($field: $type = $c_field,)*
            })*
        }

        $(impl Default for $name {
            fn default() -> Self {
                // CUPTI tells a struct's version by where its last field ends, so padding must not count.
                let ends = [2 * size_of::<usize>(), $(std::mem::offset_of!($name, $field) + size_of::<$type>()),*];
                // SAFETY: every field is a number or a raw pointer.
                Self { struct_size: ends[ends.len() - 1], ..unsafe { std::mem::zeroed() } }
            }
        })*
    };
}
pub(crate) use sized_structs;

/// Calls a function of `$owner.functions` with a struct that has these fields set, and gives the struct back.
macro_rules! call {
    ($profiler:expr, $owner:ident.$function:ident($params:path { $($field:ident $(: $value:expr)?),* $(,)? })) => {{
        let mut params = { use $params as Params; Params { $($field $(: $value)?,)* ..Default::default() } };
        $profiler.check(stringify!($function), ($owner.functions.$function)(&mut params)).map(|()| params)
    }};
}
pub(crate) use call;
