//! The suite on the example backends: as they are, as older and newer builds, and broken in one way each.

mod example;
mod flaws;
mod growth;
mod plugin;
mod registered;
