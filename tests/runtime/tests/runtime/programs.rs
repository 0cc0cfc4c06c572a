//! Seeded random programs: eight threads that share `UMat`s must get what one thread gets on the CPU.
//!
//! A thread waits only until the steps that its own depends on have been *called*. Ordering their work is left to umat.
//! `UMAT_TEST_CALLS` sets the number of steps on each device, and `UMAT_TEST_SEED` the first seed.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Condvar, Mutex};
use std::thread;

use fastrand::Rng;
use umat::{DType, Device, DeviceKind, Stream, UMat};
use umat_runtime_tests::{Late, Model, cpu, real_devices};

use crate::calls::*;
use crate::child::{alone, resident_bytes};

const THREADS: usize = 8;
const SLOTS: usize = 16;
const SHAPE: [usize; 3] = [32, 32, 3];
const STEPS_IN_A_PROGRAM: usize = 1000;

#[derive(Clone, Copy, Debug)]
enum Action {
    Upload,
    UploadInto,
    Fill,
    Mix,
    BlurInto,
    InvertInto,
    MirrorInto,
    CopyInto,
    Transfer,
    Edit,
    /// Keeps the thread's stream busy, so that a real GPU falls behind the host.
    Stall,
    Download,
    Map,
}
use Action::*;

const ACTIONS: [Action; 19] = [
    Upload, UploadInto, Fill, Mix, Mix, Mix, BlurInto, BlurInto, InvertInto, InvertInto, InvertInto, MirrorInto,
    CopyInto, CopyInto, Transfer, Edit, Stall, Download, Map,
];

struct Step {
    thread: usize,
    action: Action,
    /// The slots of the destination and two sources, each with the corner of a view.
    operands: [(usize, usize, usize); 3],
    seed: u64,
    /// The earlier steps that it conflicts with.
    after: Vec<usize>,
}

fn generate(seed: u64) -> Vec<Step> {
    let mut rng = Rng::with_seed(seed);
    let mut history = vec![(None, Vec::new()); SLOTS];
    let step = |index| {
        let action = rng.choice(ACTIONS).unwrap();
        let mut operands = [(); 3].map(|()| (rng.usize(..SLOTS), rng.choice([0, 5, 16]).unwrap(), rng.usize(..=16)));
        if rng.u8(..3) == 0 {
            operands[1].0 = operands[0].0;
        }
        let [written, first, second] = operands.map(|(slot, ..)| slot);
        let mut after = Vec::new();
        for slot in [first, second].into_iter().take(if matches!(action, Mix) { 2 } else { 1 }) {
            after.extend(history[slot].0);
            history[slot].1.push(index);
        }
        if !matches!(action, Stall | Download | Map) {
            let (write, reads) = std::mem::replace(&mut history[written], (Some(index), Vec::new()));
            after.extend(reads.into_iter().chain(write).filter(|&earlier| earlier != index));
        }
        Step { thread: rng.usize(..THREADS), action, operands, seed: rng.u64(..), after }
    };
    (0..STEPS_IN_A_PROGRAM).map(step).collect()
}

struct Machine {
    device: Device,
    /// Where transfers go, before they come back.
    others: Vec<Device>,
    ballast: Option<UMat>,
    slots: Vec<Mutex<UMat>>,
}

impl Machine {
    fn new(device: Device, others: Vec<Device>) -> Self {
        let is_fast = !matches!(device.kind(), DeviceKind::Cpu | DeviceKind::Software);
        let ballast = is_fast.then(|| device.allocator().zeros(DType::U8, [2160, 3840, 3]).unwrap());
        Self {
            device,
            others,
            ballast,
            slots: (0..SLOTS as u64).map(|seed| Mutex::new(noise_on(device, seed, &SHAPE))).collect(),
        }
    }

    /// Gives a hash of what the step saw.
    fn run(&self, &Step { action, operands, seed, .. }: &Step) -> umat::Result<u64> {
        let whole = |operand: usize| self.slots[operands[operand].0].lock().unwrap().clone();
        let view = |operand: usize| whole(operand).roi(operands[operand].1, operands[operand].2, 16, 16);
        let replace = |new| drop(std::mem::replace(&mut *self.slots[operands[0].0].lock().unwrap(), new));
        // Now and then a step runs on a stream that lasts no longer than itself.
        let _scope =
            seed.is_multiple_of(16).then(|| Stream::new(&self.device)).transpose()?.map(|stream| stream.enter());
        let mut hasher = DefaultHasher::new();
        match action {
            Upload => replace(noise_on(self.device, seed, &SHAPE)),
            UploadInto => view(0)?.upload_into(&noise(seed, 16 * 16 * 3), None)?,
            Fill => view(0)?.fill(&[seed as u8 & 0xc0])?,
            Mix => replace(call(
                "add",
                &[&call("convert_to alpha=0.5", &[&whole(1)])?, &call("convert_to alpha=0.5", &[&whole(2)])?],
            )?),
            BlurInto => call_into(BLUR, &[&whole(1)], &whole(0))?,
            InvertInto => call_into("convert_to alpha=-1 beta=255", &[&view(1)?], &view(0)?)?,
            MirrorInto => whole(1).step_by(0, -1)?.copy_to(&whole(0))?,
            CopyInto => view(1)?.copy_to(&view(0)?)?,
            Transfer => {
                replace(whole(1).upload(&self.others[seed as usize % self.others.len()])?.upload(&self.device)?)
            }
            Edit => view(0)?.get_mat_mut::<u8>()?.rows_mut().for_each(|row| row.rotate_left(1)),
            Stall => drop(self.ballast.as_ref().map(|ballast| call(BLUR, &[ballast])).transpose()?),
            Download => whole(1).to_vec::<u8>()?.hash(&mut hasher),
            Map => view(1)?.get_mat::<u8>()?.to_vec().hash(&mut hasher),
        }
        Ok(hasher.finish())
    }

    fn run_in_threads(&self, steps: &[Step]) -> Vec<umat::Result<u64>> {
        let (outcomes, progress) = (Mutex::new(vec![None; steps.len()]), Condvar::new());
        let work = |thread| {
            for (index, step) in steps.iter().enumerate().filter(|(_, step)| step.thread == thread) {
                let is_early =
                    |outcomes: &mut Vec<Option<_>>| step.after.iter().any(|&earlier| outcomes[earlier].is_none());
                drop(progress.wait_while(outcomes.lock().unwrap(), is_early));
                let outcome = self.run(step);
                outcomes.lock().unwrap()[index] = Some(outcome);
                progress.notify_all();
            }
        };
        thread::scope(|scope| (0..THREADS).for_each(|thread| drop(scope.spawn(move || work(thread)))));
        outcomes.into_inner().unwrap().into_iter().flatten().collect()
    }
}

fn check(device: Device, others: Vec<Device>) {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let programs = setting("UMAT_TEST_CALLS", 4000).div_ceil(STEPS_IN_A_PROGRAM as u64);
    let (machine, reference) = (Machine::new(device, others), Machine::new(cpu(), vec![cpu()]));
    let mut memory = Vec::new();
    for seed in (setting("UMAT_TEST_SEED", 1)..).take(programs as usize) {
        let steps = generate(seed);
        for (index, (step, outcome)) in steps.iter().zip(machine.run_in_threads(&steps)).enumerate() {
            assert_eq!(
                outcome,
                Ok(reference.run(step).unwrap()),
                "{device}, seed {seed}, step {index}: {:?}",
                step.action
            );
        }
        memory.push((resident_bytes(), device.stats().bytes_reserved));
    }
    for (ours, theirs) in machine.slots.iter().zip(&reference.slots) {
        assert_eq!(bytes(&ours.lock().unwrap()), bytes(&theirs.lock().unwrap()), "{device}");
    }
    assert_eq!(device.stats().fallbacks > 0, device.backend() == "late" && !device.product().contains("Discrete"));

    let (early, last) = (memory[memory.len() / 4], memory[memory.len() - 1]);
    println!(
        "{device}: {programs} programs; resident and reserved bytes were {early:?} after a quarter, and {last:?} at the end"
    );
    let slack = machine.ballast.as_ref().map_or(0, |ballast| 4 * ballast.len() as u64) + (1 << 20);
    assert!(last.0 < early.0 + (32 << 20) && last.1 < early.1 + slack);
}

#[test]
fn on_the_late_backend() {
    alone(|| {
        for (model, runs_unasked) in Model::ALL.into_iter().flat_map(|model| [(model, false), (model, true)]) {
            let [late, peer] = [model, Model::Discrete].map(Late::new);
            if runs_unasked {
                late.run_unasked();
            }
            check(late.device(), vec![cpu(), peer.device()]);
        }
    });
}

#[test]
fn on_real_devices() {
    alone(|| {
        let devices: Vec<_> = [cpu()].into_iter().chain(real_devices()).collect();
        devices.iter().for_each(|&device| check(device, devices.clone()));
    });
}
