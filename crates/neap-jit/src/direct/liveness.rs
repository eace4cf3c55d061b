//! Which values are live on entering each block.

use super::operation::Program;
use cranelift_codegen::ir::Value;

const LOCAL: u32 = u32::MAX;

pub struct Liveness {
    /// By value: its number among those that a block other than their own reads, or `LOCAL`.
    numbers: Vec<u32>,
    /// A row of `words` for each block, with a bit for each number.
    rows: Vec<u64>,
    words: usize,
}

impl Liveness {
    pub fn of(program: &Program) -> Liveness {
        let (mut numbers, mut owners) =
            (vec![LOCAL; program.values.num_values()], vec![0; program.values.num_values()]);
        let (mut reads, mut definitions) = (Vec::new(), Vec::new());
        for (index, block) in program.blocks.iter().enumerate() {
            block.parameters.iter().for_each(|parameter| owners[parameter.as_u32() as usize] = index);
            for operation in program.operations_of(index) {
                for value in program.values_read_by(operation).map(|value| value.as_u32() as usize) {
                    if owners[value] == index {
                        continue;
                    }
                    if numbers[value] == LOCAL {
                        numbers[value] = definitions.len() as u32;
                        definitions.push((owners[value], numbers[value]));
                    }
                    reads.push((index, numbers[value]));
                }
                operation.result.inspect(|result| owners[result.as_u32() as usize] = index);
            }
        }
        let words = definitions.len().div_ceil(64);
        let [mut rows, defined] = [reads, definitions].map(|members| {
            let mut rows = vec![0u64; program.blocks.len() * words];
            members.iter().for_each(|&(block, bit)| rows[block * words + bit as usize / 64] |= 1 << (bit % 64));
            rows
        });
        // Only what a backward edge carries can call for another round.
        let mut is_unsettled = true;
        while std::mem::take(&mut is_unsettled) {
            for (index, block) in program.blocks.iter().enumerate().rev() {
                for (successor, word) in block.successors().flat_map(|next| (0..words).map(move |word| (next, word))) {
                    let own = index * words + word;
                    let new = rows[successor * words + word] & !defined[own] & !rows[own];
                    rows[own] |= new;
                    is_unsettled |= new != 0 && block.has_later_predecessor;
                }
            }
        }
        Liveness { numbers, rows, words }
    }

    pub fn crosses_blocks(&self, value: Value) -> bool {
        self.numbers[value.as_u32() as usize] != LOCAL
    }

    /// A block's own parameters are not live on entering it.
    pub fn is_live_into(&self, block: usize, value: Value) -> bool {
        let number = self.numbers[value.as_u32() as usize];
        number != LOCAL && self.rows[block * self.words + number as usize / 64] >> (number % 64) & 1 != 0
    }
}
