//! `string.pack`, `string.unpack` and `string.packsize`.

mod layout;
mod read;
mod write;

pub use layout::packsize;
pub use read::unpack;
pub use write::pack;
