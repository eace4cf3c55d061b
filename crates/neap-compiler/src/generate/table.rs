//! Table constructors.
//!
//! The leading named fields, and the items after them, are gathered in registers and become a table in one `NewTable`.
//! Whatever follows is stored into that table.
//!
//! ```text
//! gathering:  | base: fields... | items... |
//! after:      | base: the table | items that wait for a SetList... |
//! ```

use super::{Literal, Place, Value};
use crate::Template;
use crate::bytecode::{Instruction, MAX_TEMPLATE_VALUES, MULTI, Op};
use crate::compiler::Compiler;
use crate::error::Result;
use crate::symbols::Symbol;

/// Items per `SetList`. Scripts can tell: an item overrides the computed keys that come before its batch ends.
const BATCH: u32 = 50;
/// Gathering stops at this many temporaries, so that constructors nest as deep as they would without it.
const GATHERING_TEMPORARIES: u8 = 56;
/// It also stops at this register, to leave room for the entries' own expressions.
const GATHERING_REGISTERS: u8 = 208;

pub struct Constructor {
    base: u8,
    template: Template,
    /// The `NewTable`, once gathering has ended.
    creation: Option<usize>,
    /// Items that are in the table, and not waiting in registers.
    stored_items: u32,
}

/// Where the code of an item began.
#[derive(Clone, Copy)]
pub struct ItemStart {
    pc: usize,
    register: u8,
    frame_size: u8,
}

impl Constructor {
    pub fn is_gathering(&self) -> bool {
        self.creation.is_none()
    }

    /// Notes that a `NewTable` for all that was gathered stands at `pc`, and gives it.
    fn end_gathering(&mut self, pc: usize) -> Instruction {
        self.creation = Some(pc);
        self.stored_items = self.template.total_items;
        let (b, c) = (self.template.fields.len() as u8, self.stored_items as u8);
        Instruction { op: Op::NewTable, a: self.base, b, c, jump: 0, k: 0 }
    }
}

impl Compiler<'_> {
    pub fn open_constructor(&self) -> Constructor {
        Constructor { base: self.function.free, template: Template::default(), creation: None, stored_items: 0 }
    }

    pub fn close_constructor(&mut self, mut table: Constructor) -> Result<Value> {
        let creation = self.create(&mut table)?;
        self.store_items(&mut table);
        self.instruction(creation).k = self.function.output.templates.len() as u32;
        self.function.output.templates.push(table.template);
        Ok(Place::Register(table.base).into())
    }

    fn can_gather(&self, table: &Constructor) -> bool {
        let free = self.function.free;
        table.is_gathering()
            && usize::from(free - table.base) < MAX_TEMPLATE_VALUES
            && free - self.function.variable_registers < GATHERING_TEMPORARIES
            && free < GATHERING_REGISTERS
    }

    /// Ends gathering, if it has not ended, and gives the position of the `NewTable`.
    fn create(&mut self, table: &mut Constructor) -> Result<usize> {
        if let Some(pc) = table.creation {
            return Ok(pc);
        }
        let Instruction { op, a, b, c, .. } = table.end_gathering(self.pc());
        let pc = self.emit(op, a, b, c, 0);
        if b > 0 && c == 0 {
            // A line hook sees the fields' lines and no others.
            self.set_line(self.function.output.lines[pc - 1]);
        }
        self.function.free = table.base;
        self.reserve(1)?;
        Ok(pc)
    }

    fn store_items(&mut self, table: &mut Constructor) {
        let waiting = table.template.total_items - table.stored_items;
        if waiting > 0 {
            self.emit(Op::SetList, table.base, waiting as u8, 0, table.stored_items);
            table.stored_items += waiting;
            self.function.free = table.base + 1;
        }
    }

    /// Where the value of a named field goes, or `None` if it is to be pushed.
    pub fn start_field(&mut self, table: &mut Constructor, name: Symbol) -> Result<Option<Place>> {
        if self.is_short(name) {
            let key = self.string_constant(name);
            table.template.total_fields += 1;
            if self.can_gather(table) && table.template.total_items == 0 && !table.template.fields.contains(&key) {
                table.template.fields.push(key);
                return Ok(None);
            }
        }
        self.create(table)?;
        self.entry_place(table, Literal::String(name).into()).map(Some)
    }

    /// Comes before a key that might be the index of an item. The items of this batch must override it, so any that
    /// `NewTable` took are read back, to wait for a `SetList` with the rest.
    pub fn start_computed_key(&mut self, table: &mut Constructor) -> Result<()> {
        self.create(table)?;
        if !table.stored_items.is_multiple_of(BATCH) {
            self.store_items(table);
            table.stored_items = 0;
            for index in 1..=table.template.total_items {
                let register = self.reserve(1)?;
                self.emit(Op::GetItem, register, table.base, 0, index);
            }
        }
        Ok(())
    }

    pub fn entry_place(&mut self, table: &Constructor, key: Value) -> Result<Place> {
        self.index(Place::Register(table.base).into(), key)
    }

    /// Stores a keyed entry, and releases its key.
    pub fn finish_entry(&mut self, table: &Constructor, place: Place, value: Value) -> Result<()> {
        self.store(place, value)?;
        self.function.free = table.base + 1 + (table.template.total_items - table.stored_items) as u8;
        Ok(())
    }

    /// Starts to track the item's code and registers, in case `finish_multiple_item` has to move them.
    pub fn start_item(&mut self, table: &mut Constructor, may_be_multiple: bool) -> Result<ItemStart> {
        if !self.can_gather(table) {
            self.create(table)?;
        }
        let pc = if may_be_multiple { self.mark_target() } else { self.pc() };
        let register = self.function.free;
        Ok(ItemStart { pc, register, frame_size: std::mem::replace(&mut self.function.output.frame_size, register) })
    }

    pub fn finish_item(&mut self, table: &mut Constructor, start: ItemStart, item: Value) -> Result<()> {
        self.push(item)?;
        table.template.total_items += 1;
        if table.template.total_items.is_multiple_of(BATCH) {
            self.store_items(table);
        }
        self.cover(start.frame_size.into())
    }

    /// A last item that gives many values needs the table to exist before it runs. That shows only once it has been
    /// parsed, so the `NewTable` is put in before its code, which moves to the registers just above the table.
    pub fn finish_multiple_item(&mut self, table: &mut Constructor, start: ItemStart, item: Value) -> Result<()> {
        self.push_last(item, table.base)?;
        if table.is_gathering() {
            let height = self.function.output.frame_size - start.register;
            self.cover(usize::from(table.base) + 1 + usize::from(height))?;
            let output = &mut self.function.output;
            for register in output.code[start.pc..].iter_mut().flat_map(Instruction::registers_mut) {
                if *register >= start.register {
                    *register = *register - start.register + table.base + 1;
                }
            }
            output.code.insert(start.pc, table.end_gathering(start.pc));
            output.lines.insert(start.pc, output.lines[start.pc]);
        }
        self.emit(Op::SetList, table.base, MULTI, 0, table.stored_items);
        // Most calls give one value, and the array should not have to move for it.
        table.template.total_items += u32::from(table.template.total_items > 0);
        table.stored_items = table.template.total_items;
        self.function.free = table.base + 1;
        self.cover(start.frame_size.into())
    }
}
