//! How an operator describes its conformance cases. This is not a public interface.
//!
//! An operator's `cases` function builds one call, and asks the [`Case`] wherever there is a choice. The suite runs it
//! many times, and answers so that every pair of options meets in some call. It drops the calls that inference
//! refuses, so the function need not know which options go together. The first option of each list should be the
//! commonest. The suite itself adds views, in-place calls and the elements' values.

use std::panic::Location;

use super::{AttributeKind, Attributes, OperatorSpec, Value};
use crate::ops::dense_image;
use crate::{DType, Layout, TensorDesc};

/// Rows and columns: aligned and odd ones, single lines, and one that spans several tiles.
const SIZES: &[(u64, u64)] = &[(38, 64), (1, 1), (19, 33), (2, 3), (1, 67), (53, 1), (35, 134), (101, 400)];

/// One place where a `cases` function has options.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Choice {
    pub place: &'static Location<'static>,
    pub topic: Topic,
    pub options: usize,
}

/// What a [`Choice`] decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    Type,
    Channels,
    Layout,
    Size,
    /// A value from an author's own list, each of which some call must accept.
    Attribute,
    Other,
}

/// An element's value, from its row-major index and a random number in `0..1`. It is rounded and saturated.
pub type Values = Box<dyn Fn(u64, f64) -> f64>;

/// A call, as far as it has been described.
pub struct Call {
    pub attributes: Attributes,
    /// An entry for each of the spec's inputs.
    pub inputs: Vec<Option<TensorDesc>>,
    /// For each input, its values, unless they are left to the suite.
    pub values: Vec<Option<Values>>,
    /// Whether NaN and infinities are kept out of the inputs.
    pub is_finite: bool,
}

/// One call under construction. A name that the spec lacks, or a value that cannot be parsed, is a panic.
pub struct Case<'a> {
    call: Call,
    longest_side: u64,
    choose: &'a mut dyn FnMut(Choice) -> usize,
}

impl<'a> Case<'a> {
    /// The call that `spec` describes when `choose` gives the index of each option.
    pub fn describe(spec: &'static OperatorSpec, choose: &'a mut dyn FnMut(Choice) -> usize) -> Call {
        let (inputs, values) = spec.inputs.iter().map(|_| (None, None)).unzip();
        let call = Call { attributes: Attributes::new(spec), inputs, values, is_finite: false };
        let mut case = Self { call, longest_side: u64::MAX, choose };
        (spec.cases)(&mut case);
        case.call
    }

    /// One of the options.
    #[track_caller]
    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        self.pick_for(Topic::Other, options)
    }

    /// Sets an attribute to one of these, written as on the command line. An empty text leaves it out.
    #[track_caller]
    pub fn attribute(&mut self, name: &str, options: &[&'static str]) -> &'static str {
        let text = self.pick_for(Topic::Attribute, options);
        if !text.is_empty() {
            self.call.attributes.parse(name, text).expect("a case's attribute");
        }
        text
    }

    /// Sets a choice, a boolean or a type to any of its values, or leaves out an optional one.
    #[track_caller]
    pub fn each(&mut self, name: &str) -> Option<i64> {
        let attribute = self.call.attributes.spec().attributes.iter().find(|attribute| attribute.name == name);
        let attribute = attribute.expect("a case's attribute is in the spec");
        let codes: Vec<i64> = match attribute.kind {
            AttributeKind::Choice(choices) => choices.iter().map(|choice| choice.1).collect(),
            AttributeKind::DType => DType::ALL.iter().map(|dtype| dtype.depth()).collect(),
            AttributeKind::Bool => vec![0, 1],
            kind => panic!("{name} is {kind}, so its values must be listed"),
        };
        let mut options =
            Vec::from_iter((!attribute.is_required()).then(|| attribute.default().ints().first().copied()));
        for code in codes.into_iter().map(Some) {
            if !options.contains(&code) {
                options.push(code);
            }
        }
        let code = self.pick(&options);
        self.set(name, code);
        code
    }

    /// Sets an attribute to a computed value.
    #[track_caller]
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.call.attributes.set(name, value).expect("a case's attribute");
    }

    /// Some rows and columns.
    #[track_caller]
    pub fn size(&mut self) -> (u64, u64) {
        let (rows, columns) = self.pick_for(Topic::Size, SIZES);
        (rows.min(self.longest_side), columns.min(self.longest_side))
    }

    /// Shortens the sides that are chosen from here on, for a call that costs much for each pixel.
    pub fn at_most(&mut self, side: u64) {
        self.longest_side = side;
    }

    /// Makes an input an image or a batch, of any layout and size.
    #[track_caller]
    pub fn image(&mut self, name: &str, dtypes: &[DType], channels: &[u64]) -> TensorDesc {
        let size = self.size();
        self.image_of_size(name, dtypes, channels, size)
    }

    /// As [`image`](Self::image), with these rows and columns.
    #[track_caller]
    pub fn image_of_size(&mut self, name: &str, dtypes: &[DType], channels: &[u64], size: (u64, u64)) -> TensorDesc {
        let (dtype, channels) = (self.pick_for(Topic::Type, dtypes), self.pick_for(Topic::Channels, channels));
        let layouts = [Layout::HW, Layout::HWC, Layout::NHWC, Layout::CHW, Layout::NCHW];
        let layout = self.pick_for(Topic::Layout, &layouts[usize::from(channels != 1)..]);
        let image = dense_image(dtype, layout, [2, size.0, size.1, channels]).expect("a case's image");
        self.like(name, &image, dtype)
    }

    /// Makes an input an image with any channels, or a tensor of another rank.
    #[track_caller]
    pub fn array(&mut self, name: &str, dtypes: &[DType]) -> TensorDesc {
        let ((rows, columns), channels) = (self.size(), self.pick(&[3, 1, 4, 2, 5, 0]));
        if channels > 0 {
            return self.image_of_size(name, dtypes, &[channels], (rows, columns));
        }
        let (dtype, shapes) = (self.pick_for(Topic::Type, dtypes), [&[rows * columns][..], &[2, 1, rows, 2, columns]]);
        let shape = self.pick_for(Topic::Layout, &shapes);
        self.tensor(name, dtype, Layout::Plain, shape)
    }

    /// Gives an input another's layout and shape.
    #[track_caller]
    pub fn like(&mut self, name: &str, other: &TensorDesc, dtype: DType) -> TensorDesc {
        self.tensor(name, dtype, other.layout(), other.shape())
    }

    /// Gives an input exactly this form, as for a filter's kernel, a map or a table.
    #[track_caller]
    pub fn tensor(&mut self, name: &str, dtype: DType, layout: Layout, shape: &[u64]) -> TensorDesc {
        let (index, desc) = (self.index(name), TensorDesc::dense(dtype, layout, shape).expect("a case's tensor"));
        *self.call.inputs[index].insert(desc)
    }

    /// Leaves a u8 mask out, or gives it the rows and columns of `masked`, or its whole shape.
    #[track_caller]
    pub fn mask(&mut self, name: &str, masked: &TensorDesc) {
        match (self.pick(&[None, Some(false), Some(true)]), masked.image()) {
            (None, _) => return,
            (Some(false), Ok(image)) => {
                self.tensor(name, DType::U8, Layout::HW, &[image.rows.size, image.columns.size])
            }
            _ => self.like(name, masked, DType::U8),
        };
        self.values(name, |_, random| (random - 0.5) * 510.0);
    }

    /// Fixes an input's values: see [`Values`].
    #[track_caller]
    pub fn values(&mut self, name: &str, values: impl Fn(u64, f64) -> f64 + 'static) {
        let index = self.index(name);
        self.call.values[index] = Some(Box::new(values));
    }

    /// Keeps NaN and infinities out, for an operator that does not say what comes of them.
    pub fn finite(&mut self) {
        self.call.is_finite = true;
    }

    #[track_caller]
    fn pick_for<T: Copy>(&mut self, topic: Topic, options: &[T]) -> T {
        match options {
            &[only] => only,
            _ => options[(self.choose)(Choice { place: Location::caller(), topic, options: options.len() })],
        }
    }

    #[track_caller]
    fn index(&self, name: &str) -> usize {
        let inputs = self.call.attributes.spec().inputs;
        inputs.iter().position(|input| input.name == name).expect("a case's input is in the spec")
    }
}

/// For an operator that describes no cases: its required inputs are like images, and its attributes keep their defaults.
pub(super) fn like_images(case: &mut Case<'_>) {
    let mut names = case.call.attributes.spec().inputs.iter().filter(|input| !input.optional).map(|input| input.name);
    if let Some(first) = names.next() {
        let first = case.image(first, DType::ALL, &[1, 3, 4]);
        for name in names {
            case.like(name, &first, first.dtype());
        }
    }
}
