//! Lays out the blocks that can be reached: the usual path first, each branch followed by its first target.

use cranelift_codegen::ir::{Block, BlockCall, Function, InstructionData};

/// A loop of empty blocks would have no end.
const MAX_SKIPPED: usize = 8;

/// A block's edges, each carried on through any blocks that only jump.
pub type Edges = [Option<BlockCall>; 2];

fn edges_of(function: &Function, block: Block) -> Edges {
    match function.layout.last_inst(block).map(|last| function.dfg.insts[last]) {
        Some(InstructionData::Jump { destination, .. }) => [Some(skip_empty(function, destination)), None],
        Some(InstructionData::Brif { blocks, .. }) => blocks.map(|edge| Some(skip_empty(function, edge))),
        _ => [None; 2],
    }
}

fn skip_empty(function: &Function, mut edge: BlockCall) -> BlockCall {
    for _ in 0..MAX_SKIPPED {
        let block = edge.block(&function.dfg.value_lists);
        match function.layout.first_inst(block).map(|first| function.dfg.insts[first]) {
            Some(InstructionData::Jump { destination, .. }) if function.dfg.num_block_params(block) == 0 => {
                edge = destination
            }
            _ => break,
        }
    }
    edge
}

struct Layout<'f> {
    function: &'f Function,
    order: Vec<(Block, Edges)>,
    is_taken: Vec<bool>,
    /// With how many of its edges are left.
    path: Vec<(Block, Edges, usize)>,
}

pub fn lay_out(function: &Function) -> Vec<(Block, Edges)> {
    let count = function.dfg.num_blocks();
    let mut layout =
        Layout { function, order: Vec::with_capacity(count), is_taken: vec![false; count], path: Vec::new() };
    function.layout.entry_block().inspect(|&entry| layout.add_reached(entry, false));
    for index in 0.. {
        let Some(&(_, edges)) = layout.order.get(index) else { break };
        edges.iter().flatten().for_each(|edge| layout.add_reached(edge.block(&function.dfg.value_lists), true));
    }
    layout.order
}

impl Layout<'_> {
    /// Adds the new blocks that `root` leads to, in reverse postorder.
    fn add_reached(&mut self, root: Block, takes_cold: bool) {
        let first = self.order.len();
        self.visit(root);
        while let Some((block, edges, left)) = self.path.last_mut() {
            if *left == 0 {
                self.order.push((*block, *edges));
                self.path.pop();
                continue;
            }
            *left -= 1;
            let target = edges[*left].map(|edge| edge.block(&self.function.dfg.value_lists));
            if let Some(target) = target.filter(|&target| takes_cold || !self.function.layout.is_cold(target)) {
                self.visit(target);
            }
        }
        self.order[first..].reverse();
    }

    fn visit(&mut self, block: Block) {
        if !std::mem::replace(&mut self.is_taken[block.as_u32() as usize], true) {
            self.path.push((block, edges_of(self.function, block), 2));
        }
    }
}
