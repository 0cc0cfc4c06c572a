//! OpenCV, in a Python process that runs `oracle.py`.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use umat::{DType, Device};

use crate::array::{Array, formats, image_shape};
use crate::call::Call;

const PHOTOGRAPHS: [&str; 4] = ["chelsea.png", "astronaut.png", "coffee.png", "rocket.jpg"];

/// Rows and columns that fall short of a vector, or leave part of one over.
const ODD_SIZES: [[usize; 2]; 7] = [[1, 1], [1, 37], [41, 1], [2, 3], [7, 5], [19, 67], [33, 259]];

pub struct Oracle {
    python: Child,
    replies: BufReader<ChildStdout>,
}

impl Oracle {
    pub fn start() -> Self {
        let interpreter = std::env::var_os("UMAT_TEST_PYTHON")
            .expect("UMAT_TEST_PYTHON must name a Python with xtask/requirements.txt; `cargo xtask test` makes one");
        let mut command = Command::new(interpreter);
        command.args(["-c", include_str!("oracle.py")]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut python = command.spawn().expect("UMAT_TEST_PYTHON must be a program");
        Self { replies: BufReader::new(python.stdout.take().unwrap()), python }
    }

    /// The value of a Python expression, in which the arrays are `a`, `b` and `c`.
    pub fn evaluate(&mut self, expression: &str, arrays: &[&Array]) -> Array {
        let requests = self.python.stdin.as_mut().unwrap();
        writeln!(requests, "{} {expression}", arrays.len()).unwrap();
        for array in arrays {
            let sides: Vec<_> = array.shape.iter().map(usize::to_string).collect();
            writeln!(requests, "{} {}", array.dtype, sides.join(" ")).unwrap();
            requests.write_all(&array.bytes).unwrap();
        }
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        let mut words = reply.split_whitespace();
        let dtype: Option<DType> = words.next().and_then(|word| word.parse().ok());
        let dtype = dtype.unwrap_or_else(|| panic!("{expression} of {arrays:?} gave {reply:?}"));
        let shape: Vec<usize> = words.map(|side| side.parse().unwrap()).collect();
        let mut bytes = vec![0; dtype.size() * shape.iter().product::<usize>()];
        self.replies.read_exact(&mut bytes).unwrap();
        Array::from_bytes(dtype, &shape, bytes)
    }

    /// For each pixel type and 1 to 4 channels, a photograph and noise of odd sizes.
    pub fn images(&mut self) -> Vec<Array> {
        let mut images = Vec::new();
        for (index, (dtype, channels)) in formats().enumerate() {
            let name = PHOTOGRAPHS[(index + index / 4) % PHOTOGRAPHS.len()];
            images.push(self.evaluate(&format!("photograph('{name}', '{dtype}', {channels}).squeeze()"), &[]));
            images.extend(ODD_SIZES.map(|size| Array::noise(dtype, &image_shape(size, channels), index as u64)));
        }
        images
    }

    /// Fails unless the CPU backend gives the value of `expression` on the call's inputs, within `tolerance`.
    #[track_caller]
    pub fn check(&mut self, call: &Call<'_>, expression: &str, tolerance: f64) {
        let expected = self.evaluate(expression, &call.inputs.iter().flatten().copied().collect::<Vec<_>>());
        call.run_on(&Device::cpu()).assert_near(&expected, tolerance, format_args!("{call} against {expression}"));
    }
}

impl Drop for Oracle {
    fn drop(&mut self) {
        // Waiting closes the requests, which ends the script.
        let _ = self.python.wait();
    }
}
