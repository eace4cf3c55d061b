//! Lua 5.4's C API, binary-compatible with its headers. Call [`enable`], and have the program's build script print
//! `cargo:rustc-link-arg=-Wl,--export-dynamic-symbol=lua*`.
//!
//! A C function is a built-in whose frame is its Lua stack, and which runs on a fiber. Most API calls work on that frame
//! directly. One that must run Lua code suspends the fiber, and the built-in makes the call like any other.
//!
//! C1. C code keeps the contract of Lua's manual: its pointers are valid, and so are its indices. Every exported
//!     function trusts that.
//! C2. The collector runs only while the fiber is suspended. A `Value` here claims to be `'static`, but across a call,
//!     a pause or [`Lua::push_new`] it is valid only if the frame, or something else, holds it too.
//! C3. An error or a yield abandons the fiber's frames, as `longjmp` would. No Rust frame on a fiber holds anything that
//!     must be dropped for soundness, and a buffer that is held across either is the invocation's
//!     (`with_buffer`).

#![allow(non_snake_case)]

/// Defines functions that C modules import.
macro_rules! exports {
    ($($(#[$attribute:meta])* fn $name:ident($($parameters:tt)*) $(-> $result:ty)? $body:block)*) => {$(
        $(#[$attribute])*
        // SAFETY: the name is Lua's, and a program holds only one Lua that exports its API.
        #[unsafe(no_mangle)]
        pub(crate) extern "C" fn $name($($parameters)*) $(-> $result)? $body
    )*};
}

mod arguments;
mod buffer;
mod calls;
mod chunks;
mod debug;
mod format;
mod function;
mod helpers;
mod loader;
mod machine;
mod operators;
mod runtime;
mod stack;
mod state;
mod tables;
mod threads;
mod types;
mod userdata;
mod values;
mod variadic;
mod worker;

use state::Lua;

/// Lets the isolate's scripts load C modules, through `require` and `package.loadlib`.
///
/// # Safety
/// Scripts can then run any native code, so they must be trusted as the program itself is. From its first C call the
/// isolate should stay on one thread: elsewhere, a C call that was under way fails, but a module's own data is not checked.
pub unsafe fn enable(vm: &mut neap_vm::Vm) {
    *vm.state() = neap_std::foreign::Loader(Some(loader::load));
}
