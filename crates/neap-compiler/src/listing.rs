//! Bytecode as text, for people and for snapshot tests.

use crate::bytecode::MULTI;
use crate::operands::{Key, Role};
use crate::{Capture, Constant, Function};
use std::fmt::{self, Write};

impl Function {
    /// This function and all inside it, one instruction to a line.
    pub fn listing(&self) -> String {
        let mut text = String::new();
        self.list(&mut text, "main").expect("writing to a string cannot fail");
        text
    }

    fn list(&self, text: &mut String, path: &str) -> fmt::Result {
        let Function { first_line, last_line, parameters, frame_size, .. } = self;
        let vararg = if self.is_vararg { " and ..." } else { "" };
        writeln!(
            text,
            "{path}: lines {first_line}-{last_line}, {parameters} parameters{vararg}, {frame_size} registers"
        )?;
        for (index, upvalue) in self.upvalues.iter().enumerate() {
            let from = match upvalue.from {
                Capture::Register(register) => format!("r{register}"),
                Capture::Upvalue(upvalue) => format!("u{upvalue}"),
            };
            writeln!(text, "  upvalue u{index} {} from {from}", self.upvalue_name(index as u8).escape_ascii())?;
        }
        for local in &self.locals {
            writeln!(
                text,
                "  local r{} {} in {}..{}",
                local.register,
                local.name.escape_ascii(),
                local.start,
                local.end
            )?;
        }
        for (pc, instruction) in self.code.iter().enumerate() {
            let line = self.line_at(pc).map_or("[-]".into(), |line| format!("[{line}]"));
            let op = format!("{:?}", instruction.op);
            writeln!(text, "{pc:5} {line:6} {op:12} {}", self.operand_texts(pc).join(" "))?;
        }
        for (index, child) in self.children.iter().enumerate() {
            text.push('\n');
            child.list(text, &format!("{path}.{index}"))?;
        }
        Ok(())
    }

    fn operand_texts(&self, pc: usize) -> Vec<String> {
        let instruction = self.code[pc];
        let (roles, key) = instruction.op.roles();
        let operands = roles.into_iter().zip([instruction.a, instruction.b, instruction.c]);
        let operands = operands.filter_map(|(role, operand)| match role {
            Role::Unused => None,
            Role::Register | Role::Base => Some(format!("r{operand}")),
            Role::Upvalue => Some(format!("u{operand}")),
            Role::OpenCount if operand == MULTI => Some("multi".into()),
            Role::Count | Role::OpenCount => Some(operand.to_string()),
            Role::Flag => Some((operand != 0).to_string()),
        });
        let k = instruction.k;
        let key = match key {
            Key::Unused => None,
            Key::AnyConstant | Key::Name | Key::Number | Key::Comparable => Some(self.constant_text(k)),
            Key::ItemIndex => Some(format!("[{k}]")),
            Key::ItemOffset => Some(format!("after {k}")),
            Key::Child => Some(format!("child {k}")),
            Key::Template => {
                let template = &self.templates[k as usize];
                let fields: Vec<_> = template.fields.iter().map(|&field| self.constant_text(field)).collect();
                Some(format!(
                    "{{{}}} of {} fields, {} items",
                    fields.join(", "),
                    template.total_fields,
                    template.total_items
                ))
            }
        };
        operands.chain(key).chain(instruction.target(pc).map(|target| format!("to {target}"))).collect()
    }

    fn constant_text(&self, index: u32) -> String {
        match &self.constants[index as usize] {
            Constant::Nil => "nil".into(),
            Constant::Boolean(truth) => format!("#{truth}"),
            Constant::Integer(integer) => format!("#{integer}"),
            Constant::Float(float) => format!("#{float:?}"),
            Constant::String(text) => format!("\"{}\"", text.escape_ascii()),
        }
    }
}
