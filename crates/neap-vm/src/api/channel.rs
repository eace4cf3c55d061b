//! Channels, for a host.

use super::value::handle;
use super::{Call, Native, Value};
use crate::heap::Gc;
use crate::scheduler::{CHANNEL_METHODS, open_tasks};
use crate::value::Tag;

handle!(Channel, crate::scheduler::Channel);

impl<'h> Value<'h> {
    pub fn as_channel(self) -> Option<Channel<'h>> {
        self.raw.as_channel().map(Channel::new)
    }
}

impl Call<'_> {
    /// Gives channels their methods, if no script has required `neap.task`.
    pub fn prepare_channels(&mut self) {
        if self.vm.type_metatables[Tag::Channel as usize].is_none() {
            open_tasks(self);
        }
    }
}

impl<'h> Channel<'h> {
    pub const SEND: &'static Native = &CHANNEL_METHODS[0];
    pub const RECEIVE: &'static Native = &CHANNEL_METHODS[1];

    pub fn is_closed(self) -> bool {
        self.raw.is_closed.get()
    }

    pub fn try_receive(self, call: &mut Call<'h>) -> Option<Value<'h>> {
        call.vm.try_receive(self.raw).map(Value::new)
    }

    pub fn close(self, call: &mut Call<'h>) {
        call.vm.close_channel(self.raw);
    }
}
