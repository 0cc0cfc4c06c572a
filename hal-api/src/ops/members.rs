//! Operators that share their validation.

/// Declares a module with a `SPEC` for each member of a family. The family's module has `Params`, `infer`, and
/// `const fn shared(OperatorSpec) -> OperatorSpec` for what all members have in common. Other setters follow the summary.
macro_rules! members {
    ($($(#[$doc:meta])* $name:ident = $id:ident, $summary:literal $(, $setter:ident: $value:expr)*;)*) => {$(
        $(#[$doc])*
        pub mod $name {
            pub use super::Params;
            use super::*;

            /// The operator.
            pub static SPEC: OperatorSpec =
                shared(OperatorSpec::new(concat!("org.opencv.", stringify!($name)), $summary, &infer))
                    .id($crate::abi::$id)
                    $(.$setter($value))*;
        }
    )*};
}
pub(super) use members;
