//! Builds, tests and regenerates the project.
