//! Short ways to write Cranelift's IR. Knows nothing of Lua.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{
    AbiParam, Block, BlockArg, Function, InsertBuilder, Inst, InstBuilder, InstructionData, MemFlagsData, SigRef,
    Signature, Type, Value, ValueDef,
};
use cranelift_codegen::isa::CallConv;
use neap_vm::tier::abi::Helper;

pub const WORD_BYTES: i32 = size_of::<usize>() as i32;

pub fn signature(convention: CallConv, parameters: &[Type], result: Option<Type>) -> Signature {
    let mut signature = Signature::new(convention);
    signature.params.extend(parameters.iter().copied().map(AbiParam::new));
    signature.returns.extend(result.map(AbiParam::new));
    signature
}

/// `(vm, base, way, links) -> outcome`
pub fn compiled_signature() -> Signature {
    signature(CallConv::Tail, &[I64; 4], Some(I64))
}

pub fn preserving_signature() -> Signature {
    signature(CallConv::PreserveAll, &[I64; 4], None)
}

/// A pointer and a constant offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address(pub Value, pub i32);

impl Address {
    pub fn plus(self, offset: i32) -> Address {
        Address(self.0, self.1 + offset)
    }
}

/// How compiled code calls Rust.
#[derive(Clone, Copy)]
pub struct Host {
    pub convention: CallConv,
    /// `(a, b, c, function)`: calls the function, and preserves every register. The direct generator has no
    /// use for one, since a call on a rare path never costs its usual path a register.
    pub preserver: Option<usize>,
}

pub struct Emitter<'f> {
    pub cursor: FuncCursor<'f>,
    host: Host,
    signatures: Vec<(Signature, SigRef)>,
}

impl<'f> Emitter<'f> {
    /// Starts in the function's entry block.
    pub fn new(function: &'f mut Function, host: Host) -> Emitter<'f> {
        let types: Vec<Type> = function.signature.params.iter().map(|parameter| parameter.value_type).collect();
        let mut emit = Emitter { cursor: FuncCursor::new(function), host, signatures: Vec::new() };
        let entry = emit.new_block(false);
        types.into_iter().for_each(|ty| _ = emit.add_parameter(entry, ty));
        emit.enter(entry);
        emit
    }

    pub fn parameters<const N: usize>(&self) -> [Value; N] {
        self.cursor.func.dfg.block_params(self.block()).try_into().expect("as many as the signature has")
    }

    pub fn ins(&mut self) -> InsertBuilder<'_, &mut FuncCursor<'f>> {
        self.cursor.ins()
    }

    pub fn block(&self) -> Block {
        self.cursor.current_block().expect("a block has been entered")
    }

    pub fn is_cold(&self, block: Block) -> bool {
        self.cursor.func.layout.is_cold(block)
    }

    pub fn new_block(&mut self, is_cold: bool) -> Block {
        let block = self.cursor.func.dfg.make_block();
        self.cursor.func.layout.append_block(block);
        if is_cold {
            self.cursor.func.layout.set_cold(block);
        }
        block
    }

    /// A block that is cold if the current one is.
    pub fn next_block(&mut self) -> Block {
        self.new_block(self.is_cold(self.block()))
    }

    pub fn add_parameter(&mut self, block: Block, ty: Type) -> Value {
        self.cursor.func.dfg.append_block_param(block, ty)
    }

    pub fn enter(&mut self, block: Block) {
        self.cursor.goto_bottom(block);
    }

    pub fn jump(&mut self, block: Block, arguments: &[Value]) {
        let arguments: Vec<BlockArg> = arguments.iter().copied().map(BlockArg::Value).collect();
        self.ins().jump(block, &arguments);
    }

    /// Goes on in a new block if `condition` is not zero, and otherwise to `other`.
    pub fn stay_if(&mut self, condition: Value, other: Block, arguments: &[Value]) {
        let (next, arguments): (_, Vec<_>) =
            (self.next_block(), arguments.iter().copied().map(BlockArg::Value).collect());
        self.ins().brif(condition, next, &[], other, &arguments);
        self.enter(next);
    }

    /// Runs `body`, which must leave no value for later code, only if `condition` is not zero.
    pub fn when(&mut self, condition: Value, is_rare: bool, body: impl FnOnce(&mut Self)) {
        let after = self.next_block();
        let inside = self.new_block(is_rare || self.is_cold(after));
        self.ins().brif(condition, inside, &[], after, &[]);
        self.enter(inside);
        body(self);
        self.jump(after, &[]);
        self.enter(after);
    }

    /// `usual` if `condition` is not zero, and otherwise what `rare` computes.
    pub fn or_else(&mut self, condition: Value, usual: Value, rare: impl FnOnce(&mut Self) -> Value) -> Value {
        let (after, inside) = (self.next_block(), self.new_block(true));
        self.ins().brif(condition, after, &[BlockArg::Value(usual)], inside, &[]);
        self.enter(inside);
        let other = rare(self);
        self.jump(after, &[other]);
        self.enter(after);
        self.add_parameter(after, self.type_of(usual))
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.cursor.func.dfg.value_type(value)
    }

    pub fn word(&mut self, bits: i64) -> Value {
        self.ins().iconst(I64, bits)
    }

    pub fn byte(&mut self, bits: u8) -> Value {
        self.ins().iconst(I8, i64::from(bits))
    }

    pub fn widen(&mut self, value: Value) -> Value {
        if self.type_of(value) == I64 { value } else { self.ins().uextend(I64, value) }
    }

    pub fn add(&mut self, value: Value, constant: i64) -> Value {
        if constant == 0 { value } else { self.ins().iadd_imm_s(value, constant) }
    }

    pub fn and(&mut self, value: Value, mask: i64) -> Value {
        self.ins().band_imm_s(value, mask)
    }

    pub fn shift_left(&mut self, value: Value, bits: u32) -> Value {
        self.ins().ishl_imm_u(value, i64::from(bits))
    }

    pub fn compare(&mut self, condition: IntCC, value: Value, constant: i64) -> Value {
        self.ins().icmp_imm_s(condition, value, constant)
    }

    pub fn is(&mut self, value: Value, constant: i64) -> Value {
        self.compare(IntCC::Equal, value, constant)
    }

    pub fn same(&mut self, a: Value, b: Value) -> Value {
        self.ins().icmp(IntCC::Equal, a, b)
    }

    /// Whether none of the bits of `mask` is set.
    pub fn lacks(&mut self, value: Value, mask: u8) -> Value {
        let masked = self.ins().band_imm_u(value, i64::from(mask));
        self.is(masked, 0)
    }

    pub fn pointer(&mut self, address: Address) -> Value {
        self.add(address.0, address.1.into())
    }

    /// The address of element `index` of the array at `first`.
    pub fn element(&mut self, first: Value, index: Value, bytes: i32) -> Value {
        let offset = if bytes.count_ones() == 1 {
            self.shift_left(index, bytes.ilog2())
        } else {
            self.ins().imul_imm_s(index, i64::from(bytes))
        };
        self.ins().iadd(first, offset)
    }

    pub fn load_as(&mut self, ty: Type, address: Address) -> Value {
        self.ins().load(ty, MemFlagsData::trusted(), address.0, address.1)
    }

    pub fn load(&mut self, pointer: Value, offset: i32) -> Value {
        self.load_as(I64, Address(pointer, offset))
    }

    pub fn load_byte(&mut self, pointer: Value, offset: i32) -> Value {
        self.load_as(I8, Address(pointer, offset))
    }

    pub fn load_u32(&mut self, pointer: Value, offset: i32) -> Value {
        self.ins().uload32(MemFlagsData::trusted(), pointer, offset)
    }

    pub fn store(&mut self, address: Address, value: Value) {
        self.ins().store(MemFlagsData::trusted(), value, address.0, address.1);
    }

    pub fn store_u32(&mut self, address: Address, value: Value) {
        self.ins().istore32(MemFlagsData::trusted(), value, address.0, address.1);
    }

    pub fn add_to_memory(&mut self, address: Address, constant: i64) {
        let old = self.load_as(I64, address);
        let new = self.add(old, constant);
        self.store(address, new);
    }

    pub fn float_bits(&mut self, float: Value) -> Value {
        self.ins().bitcast(I64, MemFlagsData::new(), float)
    }

    /// If the bits came from memory, loads them again there, straight into a float register.
    pub fn bits_as_float(&mut self, bits: Value) -> Value {
        let load = self.definition(bits).map(|inst| (inst, self.cursor.func.dfg.insts[inst]));
        match load {
            Some((inst, InstructionData::Load { arg, offset, .. })) => {
                self.before(inst, |emit| emit.load_as(F64, Address(arg, offset.into())))
            }
            _ => self.ins().bitcast(F64, MemFlagsData::new(), bits),
        }
    }

    fn definition(&self, value: Value) -> Option<Inst> {
        match self.cursor.func.dfg.value_def(value) {
            ValueDef::Result(inst, _) => Some(inst),
            _ => None,
        }
    }

    fn before(&mut self, inst: Inst, write: impl FnOnce(&mut Self) -> Value) -> Value {
        let here = self.cursor.position();
        self.cursor.goto_inst(inst);
        let value = write(self);
        self.cursor.set_position(here);
        value
    }

    /// Changes what an earlier constant is.
    pub fn patch_word(&mut self, constant: Value, bits: i64) {
        let inst = self.definition(constant).expect("a constant");
        self.cursor.func.replace(inst).iconst(I64, bits);
    }

    /// Changes an earlier comparison into a test that the byte `value` is `expected`.
    pub fn patch_test(&mut self, comparison: Value, value: Value, expected: u8) {
        let inst = self.definition(comparison).expect("a comparison");
        let expected = self.before(inst, |emit| emit.byte(expected));
        self.cursor.func.replace(inst).icmp(IntCC::Equal, value, expected);
    }

    fn import(&mut self, signature: Signature) -> SigRef {
        if let Some((_, known)) = self.signatures.iter().find(|(other, _)| *other == signature) {
            return *known;
        }
        let imported = self.cursor.func.import_signature(signature.clone());
        self.signatures.push((signature, imported));
        imported
    }

    /// Calls a C function. It gives a float if it takes floats; otherwise a word, which may mean nothing.
    pub fn call_pointer(&mut self, function: Value, arguments: &[Value]) -> Value {
        let ty = if self.type_of(arguments[0]) == F64 { F64 } else { I64 };
        let arguments: Vec<Value> =
            arguments.iter().map(|&value| if ty == F64 { value } else { self.widen(value) }).collect();
        let signature = self.import(signature(self.host.convention, &vec![ty; arguments.len()], Some(ty)));
        let call = self.ins().call_indirect(signature, function, &arguments);
        self.cursor.func.dfg.first_result(call)
    }

    pub fn call(&mut self, function: usize, arguments: &[Value]) -> Value {
        let function = self.word(function as i64);
        self.call_pointer(function, arguments)
    }

    /// Slow, but the code around it need not keep its values out of the registers that a call destroys.
    pub fn call_rarely<const N: usize>(&mut self, helper: Helper, arguments: [Value; N]) {
        let Some(preserver) = self.host.preserver else {
            self.call(helper.address(), &arguments);
            return;
        };
        let (function, preserver) = (self.word(helper.address() as i64), self.word(preserver as i64));
        let signature = self.import(preserving_signature());
        let [a, b, c] = [0, 1, N - 1].map(|index| self.widen(arguments[index]));
        self.ins().call_indirect(signature, preserver, &[a, b, c, function]);
    }

    pub fn call_compiled(&mut self, entry: Value, arguments: [Value; 4]) -> Value {
        let signature = self.import(compiled_signature());
        let call = self.ins().call_indirect(signature, entry, &arguments);
        self.cursor.func.dfg.first_result(call)
    }

    pub fn tail_call_compiled(&mut self, entry: Value, arguments: [Value; 4]) {
        let signature = self.import(compiled_signature());
        self.ins().return_call_indirect(signature, entry, &arguments);
    }
}

/// Removes empty blocks, and instructions whose results go unused. Cranelift would keep the loads among them.
pub fn prune(function: &mut Function) {
    let blocks: Vec<Block> = function.layout.blocks().collect();
    let insts: Vec<Inst> = blocks.iter().flat_map(|&block| function.layout.block_insts(block)).collect();
    let has_effect = |inst: &Inst| {
        let opcode = function.dfg.insts[*inst].opcode();
        opcode.is_terminator() || opcode.is_call() || opcode.can_store()
    };
    let (mut waiting, mut needed): (Vec<Inst>, _) =
        (insts.iter().copied().filter(has_effect).collect(), EntitySet::new());
    while let Some(inst) = waiting.pop() {
        if needed.insert(inst) {
            waiting.extend(function.dfg.inst_values(inst).filter_map(|value| function.dfg.value_def(value).inst()));
        }
    }
    insts.into_iter().filter(|inst| !needed.contains(*inst)).for_each(|inst| function.layout.remove_inst(inst));
    for block in blocks {
        if function.layout.first_inst(block).is_none() {
            function.layout.remove_block(block);
        }
    }
}
