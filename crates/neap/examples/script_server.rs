//! An HTTP server that runs the body of each request as a script, in an isolate of its own.
//!
//! ```sh
//! cargo run --release --example script_server -- 8080
//! curl -d 'return 6 * 7' http://127.0.0.1:8080/
//! ```

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::routing::post;
use neap::{Limits, Lua, LuaOptions, Value};
use std::net::Ipv4Addr;
use std::time::Duration;
use tokio::net::TcpListener;

const LIMITS: Limits = Limits::new().reductions(3_000_000).memory(32 << 20).time(Duration::from_secs(5));
/// Compiling a script spends its limits, but receiving it does not.
const MAX_SCRIPT_BYTES: usize = 256 << 10;

async fn evaluate(lua: &Lua, script: String) -> neap::Result<String> {
    lua.set_output(0, |_| {})?;
    match lua.load(script).set_name("=request").eval_async().await? {
        // Their `__tostring` is the script's code too, so it must run as a task.
        object @ Value::Table(_) => lua.load("return tostring(...)").call_async(object).await,
        plain => plain.to_string(),
    }
}

async fn respond(script: String) -> Result<String, (StatusCode, String)> {
    let lua = Lua::new_with(LuaOptions::new().limits(LIMITS));
    let answer = evaluate(&lua, script).await;
    lua.close().await.and(answer).map_err(|error| (StatusCode::UNPROCESSABLE_ENTITY, error.to_string()))
}

async fn serve(listener: TcpListener) -> std::io::Result<()> {
    axum::serve(listener, Router::new().route("/", post(respond)).layer(DefaultBodyLimit::max(MAX_SCRIPT_BYTES))).await
}

/// Takes a port, or picks a free one, and prints it.
#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let port = std::env::args().nth(1).map_or(Ok(0), |port| port.parse())?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    println!("{}", listener.local_addr()?.port());
    Ok(serve(listener).await?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::net::SocketAddr;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    async fn ask(address: SocketAddr, script: &str) -> String {
        let mut stream = tokio::net::TcpStream::connect(address).await.unwrap();
        let request = format!("POST / HTTP/1.0\r\nContent-Length: {}\r\n\r\n{script}", script.len());
        stream.write_all(request.as_bytes()).await.unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).await.unwrap();
        response
    }

    #[tokio::test]
    async fn one_thread_serves_good_scripts_while_each_bad_one_gets_its_error() {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(serve(listener));
        let bad = [
            ("while true do end", "limit on reductions"),
            ("local function deep() return 1 + deep() end return deep()", "stack overflow"),
            ("return ('a'):rep(100):find(('a*'):rep(20) .. '%f[b]')", "in function 'string.find'"),
            ("local all = {} for i = 1, math.huge do all[i] = ('x'):rep(100000) end", "not enough memory"),
            ("return setmetatable({}, { __tostring = function() while true do end end })", "limit on reductions"),
            ("return io.open '/etc/passwd'", "field 'open'"),
            ("return +", "syntax error"),
        ];
        let bad = bad.map(|(script, error)| (tokio::spawn(ask(address, script)), error));
        let mut served = 0;
        while !bad.iter().all(|(response, _)| response.is_finished()) {
            assert!(ask(address, "leaked = (leaked or 0) + 42 return leaked").await.ends_with("\r\n\r\n42"));
            served += 1;
        }
        assert!(served > 1, "the bad scripts held the thread");
        for (response, error) in bad {
            let response = response.await.unwrap();
            assert!(response.contains(" 422 ") && response.contains(error), "{response}");
        }
    }
}
