//! Prints a C++ program that compiles, and exits with 0, only if all that we assume of one version of
//! libtorch agrees with the headers in use. Compile it with `-fno-access-control`.

use torch_sys::{Support, Version, abi};

const CALLBACK: &str = "at::RecordFunctionCallback";

fn same_type(expression: &str, expected: &str) -> String {
    format!("std::is_same_v<{expression}, {expected}>")
}

fn layouts(wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = String> {
    abi::LAYOUTS.iter().filter(move |(class, ..)| wanted(class)).map(|(class, member, offset, size)| {
        format!("offsetof({class}, {member}) == {offset} && sizeof((({class} *)0)->{member}) == {size}")
    })
}

fn for_names() -> Vec<String> {
    let claims = [
        format!("sizeof({CALLBACK}) == {} && std::is_trivially_copyable_v<{CALLBACK}>", size_of::<abi::Callback>()),
        format!("sizeof(c10::Device) == 2 && int(c10::DeviceType::CUDA) == {}", abi::DEVICE_CUDA),
        same_type(
            &format!("{CALLBACK}::StartCallback"),
            "std::unique_ptr<at::ObserverContext> (*)(const at::RecordFunction &)",
        ),
        same_type(&format!("{CALLBACK}::EndCallback"), "void (*)(const at::RecordFunction &, at::ObserverContext *)"),
        same_type("decltype(&at::RecordFunction::name)", "const char *(at::RecordFunction::*)() const"),
        same_type("decltype(&at::RecordFunction::isAsync)", "bool (at::RecordFunction::*)() const"),
        same_type("decltype(&at::addGlobalCallback)", &format!("uint64_t (*)({CALLBACK})")),
        same_type("decltype(&c10::alloc_cpu)", "void *(*)(size_t)"),
    ];
    claims.into_iter().chain(layouts(|class| [CALLBACK, "c10::Device"].contains(&class))).collect()
}

fn for_details(tags: abi::Tags) -> Vec<String> {
    let constants = [
        ("sizeof(c10::IValue)", size_of::<abi::IValue>() as u32),
        ("sizeof(c10::DebugInfoKind)", 1),
        ("c10::DebugInfoKind::TEST_INFO_2", abi::SPARE_DEBUG_INFO.into()),
        ("at::RecordScope::BACKWARD_FUNCTION", abi::SCOPE_BACKWARD.into()),
        ("at::RecordScope::TORCHSCRIPT_FUNCTION", abi::SCOPE_SCRIPT_FUNCTION.into()),
        ("at::RecordScope::USER_SCOPE", abi::SCOPE_USER.into()),
        ("C10_SIZES_AND_STRIDES_MAX_INLINE_SIZE", abi::INLINE_DIMENSIONS as u32),
        ("offsetof(c10::impl::SizesAndStrides, outOfLineStorage_)", 8),
        ("c10::IValue::Tag::None", abi::TAG_NONE),
        ("c10::IValue::Tag::Tensor", abi::TAG_TENSOR),
        ("c10::IValue::Tag::Double", abi::TAG_DOUBLE),
        ("c10::IValue::Tag::Int", abi::TAG_INT),
        ("c10::IValue::Tag::Bool", tags.boolean),
        ("c10::IValue::Tag::GenericList", tags.list),
    ];
    let constants = constants.into_iter().map(|(expression, value)| format!("int({expression}) == {value}"));
    let keys = [
        ("c10::sparse_ks | c10::sparse_csr_ks", abi::SPARSE_KEYS),
        ("c10::DispatchKeySet(c10::BackendComponent::MetaBit)", tags.meta_key),
    ];
    let keys = keys.map(|(set, bits)| format!("({set}).repr_ == {bits}"));
    constants.chain(keys).chain(layouts(|_| true)).collect()
}

/// A bit field has no offset that the compiler can be asked for.
fn custom_sizes_check() -> String {
    format!(
        "alignas(16) unsigned char bytes[sizeof(c10::TensorImpl)] = {{}};
         ((c10::TensorImpl *)bytes)->sizes_strides_policy_ = int(c10::TensorImpl::SizesStridesPolicy::CustomSizes);
         return bytes[{}] != {};",
        std::mem::offset_of!(abi::TensorImpl, policy_bits),
        abi::CUSTOM_SIZES
    )
}

fn main() {
    let version = std::env::args().nth(1).and_then(|text| Version::parse(&text)).expect("give a version, as in 2.7.1");
    let (claims, body) = match Support::of(Some(version)) {
        Support::Full(tags) => ([for_names(), for_details(tags)].concat(), custom_sizes_check()),
        Support::Names => (for_names(), String::new()),
        Support::NoOperators => panic!("{version} is not supported"),
    };
    for header in ["ATen/record_function.h", "c10/core/impl/alloc_cpu.h", "c10/util/ThreadLocalDebugInfo.h"] {
        println!("#include <{header}>");
    }
    claims.iter().for_each(|claim| println!("static_assert({claim});"));
    println!("int main() {{ {body} }}");
}
