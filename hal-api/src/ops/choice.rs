//! Enums that are attributes.

/// Declares an enum whose discriminants are OpenCV's constants, and the names by which an attribute chooses them.
macro_rules! choice {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $code:literal, $($text:literal)|+;)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$doc])* $variant = $code,)*
        }

        impl $name {
            /// Every value.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub(super) const KIND: $crate::spec::AttributeKind =
                $crate::spec::AttributeKind::Choice(&[$($(($text, $code),)+)*]);

            #[allow(dead_code, reason = "a choice may belong to an algorithm made of operators")]
            pub(super) fn read(attributes: &$crate::spec::Attributes, name: &str) -> $crate::Result<Self> {
                match attributes.int(name)? {
                    $($code => Ok(Self::$variant),)*
                    other => Err($crate::Error::invalid(format!("{name} must be {}, got {other}", Self::KIND))),
                }
            }
        }

        impl From<$name> for $crate::spec::Value {
            fn from(choice: $name) -> Self {
                (choice as i64).into()
            }
        }

        /// Prints the name that the command line uses.
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&Self::KIND.format(&(*self).into()))
            }
        }
    };
}
pub(super) use choice;
