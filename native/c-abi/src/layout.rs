//! Declarations of C types and constants, which a C compiler can check against the vendor's headers.

/// Where a field of ours must lie in the C struct.
pub struct FieldLayout {
    pub c_struct: &'static str,
    pub c_field: &'static str,
    pub offset: usize,
    pub size: usize,
}

/// Declares C structs, and lists in `$layouts` each field that names its C counterpart.
#[macro_export]
macro_rules! c_structs {
    ($layouts:ident; $($(#[$meta:meta])* $name:ident = $c_struct:literal {
        $($field:ident: $type:ty $(= $c_field:literal)?,)*
    })*) => {
        $(
            $(#[$meta])*
            #[repr(C)]
            #[derive(Clone, Copy)]
            pub struct $name { $(pub $field: $type,)* }
        )*

        pub const $layouts: &[$crate::FieldLayout] = &[$($($(
            $crate::FieldLayout {
                c_struct: $c_struct,
                c_field: $c_field,
                offset: std::mem::offset_of!($name, $field),
                size: size_of::<$type>(),
            },
        )?)*)*];
    };
}

/// Declares C constants, and lists them in `$list` with the C expression that each must equal.
#[macro_export]
macro_rules! c_constants {
    ($list:ident; $($name:ident: $type:ty = $value:literal as $c_name:literal;)*) => {
        $(pub const $name: $type = $value;)*
        pub const $list: &[(&str, u64)] = &[$(($c_name, $name as u64),)*];
    };
}

/// C assertions that hold if the layouts and constants agree with the headers in scope.
pub fn static_asserts(layouts: &[FieldLayout], constants: &[(&str, u64)]) -> String {
    let fields = layouts.iter().map(|FieldLayout { c_struct, c_field, offset, size }| {
        format!("offsetof({c_struct}, {c_field}) == {offset} && sizeof((({c_struct} *)0)->{c_field}) == {size}")
    });
    let values = constants.iter().map(|(expression, value)| format!("{expression} == {value}"));
    fields.chain(values).map(|claim| format!("_Static_assert({claim}, \"{claim}\");\n")).collect()
}
