//! Addresses, from a script's arguments and back.

use crate::host::pool;
use neap_vm::api::{Call, Result, Value};
use socket2::SockAddr;
use std::ffi::OsStr;
use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::os::unix::ffi::OsStrExt;

/// Longer than any name or socket path.
const MAX_NAME: usize = 1024;

pub enum Place {
    Host(String, u16),
    Path(Vec<u8>),
}

fn check_name<'h>(call: &mut Call<'h>, index: usize) -> Result<&'h [u8]> {
    let name = call.check_string(index)?.bytes();
    if name.len() > MAX_NAME { Err(call.argument_error(index, "name is too long")) } else { Ok(name) }
}

pub fn check_host(call: &mut Call<'_>, index: usize) -> Result<String> {
    check_name(call, index).map(|name| String::from_utf8_lossy(name).into_owned())
}

impl Place {
    /// A host, and the port after it.
    pub fn check_host(call: &mut Call<'_>, index: usize) -> Result<Place> {
        let (host, port) = (check_host(call, index)?, call.check_integer(index + 1)?);
        let refuse = |_| call.argument_error(index + 1, format!("port must be from 0 to 65535, got {port}"));
        Ok(Place::Host(host, u16::try_from(port).map_err(refuse)?))
    }

    pub fn check_path(call: &mut Call<'_>, index: usize) -> Result<Place> {
        check_name(call, index).map(|path| Place::Path(path.to_vec()))
    }

    /// For messages.
    pub fn name(&self) -> Vec<u8> {
        match self {
            Place::Host(host, port) => format!("{host}:{port}").into(),
            Place::Path(path) => path.clone(),
        }
    }

    /// Only a name has to be looked up, which happens on the blocking pool.
    pub async fn resolve(&self) -> io::Result<Vec<SockAddr>> {
        let (host, port) = match self {
            Place::Path(path) => return Ok(vec![SockAddr::unix(OsStr::from_bytes(path))?]),
            Place::Host(host, port) => (host.clone(), *port),
        };
        if let Ok(address) = if host == "*" { Ok(Ipv4Addr::UNSPECIFIED.into()) } else { host.parse::<IpAddr>() } {
            return Ok(vec![SocketAddr::new(address, port).into()]);
        }
        let found = pool::run(move || (host, port).to_socket_addrs()).await?;
        Ok(found.map(SockAddr::from).collect())
    }
}

pub fn none_found() -> io::Error {
    io::Error::other("no suitable address")
}

/// A host and a port.
pub fn describe<'h>(call: &mut Call<'h>, address: SocketAddr) -> [Value<'h>; 2] {
    [call.string(address.ip().to_canonical().to_string()).into(), i64::from(address.port()).into()]
}
