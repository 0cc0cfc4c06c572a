use super::arithmetic::functions;

functions! {
    /// Adds element by element, as OpenCV's `add` does. Integers saturate.
    ///
    /// ```
    /// use umat::{Arithmetic, DType, UMat};
    ///
    /// let row = UMat::from_slice(&[10u8, 200], [1, 2])?;
    /// assert_eq!(umat::add(&row, &row, Arithmetic::new())?.to_vec::<u8>()?, [20, 255]);
    /// assert_eq!(umat::add(&row, 100, DType::U16)?.to_vec::<u16>()?, [110, 300]);
    ///
    /// let mask = UMat::from_slice(&[0u8, 1], [1, 2])?;
    /// umat::add_into(&row, -50, &row, Arithmetic::new().mask(&mask))?;
    /// assert_eq!(row.to_vec::<u8>()?, [10, 150]);
    /// # Ok::<(), umat::Error>(())
    /// ```
    add, add_into
}
