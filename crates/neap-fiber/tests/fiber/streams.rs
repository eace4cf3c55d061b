use crate::bridges::run_locally;
use neap_fiber::{Blocking, FiberFuture};
use std::cell::Cell;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::rc::Rc;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::spawn_local;

/// Raises the limit on open files, which is often 1,024.
fn allow_files(count: u64) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls only use `limit`.
    unsafe {
        libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit);
        limit.rlim_cur = limit.rlim_cur.max(count);
        assert_eq!(libc::setrlimit(libc::RLIMIT_NOFILE, &limit), 0, "this test needs {count} open files");
    }
}

#[test]
fn thousands_of_blocking_parsers_share_a_thread() {
    const CONNECTIONS: usize = 2000;
    allow_files(2 * CONNECTIONS as u64 + 96);
    let parsing = Rc::new(Cell::new(0));
    run_locally(async {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let mut clients = Vec::new();
        for number in 0..CONNECTIONS {
            let mut client = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
            client.write_all(format!(r#"{{"deep": [[{{"number": {number}, "text": "ha"#).as_bytes()).await.unwrap();
            let (socket, parsing) = (listener.accept().await.unwrap().0, parsing.clone());
            let serve = move || {
                let mut socket = Blocking(socket);
                parsing.set(parsing.get() + 1);
                let request: serde_json::Value = serde_json::from_reader(BufReader::new(&mut socket)).unwrap();
                parsing.set(parsing.get() - 1);
                serde_json::to_writer(BufWriter::new(socket), &request["deep"][0][0]).unwrap();
            };
            clients.push((client, spawn_local(FiberFuture::new(serve).unwrap())));
        }
        while parsing.get() < CONNECTIONS {
            tokio::task::yield_now().await;
        }
        for (number, (mut client, server)) in clients.into_iter().enumerate().rev() {
            client.write_all(br#"lves"}]]}"#).await.unwrap();
            client.shutdown().await.unwrap();
            let mut reply = String::new();
            client.read_to_string(&mut reply).await.unwrap();
            assert_eq!(reply, format!(r#"{{"number":{number},"text":"halves"}}"#));
            server.await.unwrap();
        }
    });
}

#[test]
fn lines_cross_a_narrow_pipe() {
    let (writer, reader) = tokio::io::duplex(3);
    let write = move || {
        let mut writer = Blocking(writer);
        (0..100).try_for_each(|n| writeln!(writer, "line {n}"))?;
        writer.shutdown()
    };
    let read = move || Blocking(tokio::io::BufReader::new(reader)).lines().collect::<Result<Vec<_>, _>>();
    let lines = run_locally(async {
        spawn_local(FiberFuture::new(write).unwrap());
        FiberFuture::new(read).unwrap().await
    });
    assert_eq!(lines.unwrap(), (0..100).map(|n| format!("line {n}")).collect::<Vec<_>>());
}

#[test]
fn errors_pass_through() {
    let (writer, _) = tokio::io::duplex(3);
    let outcome = run_locally(FiberFuture::new(|| Blocking(writer).write_all(b"nobody reads")).unwrap());
    assert_eq!(outcome.unwrap_err().kind(), std::io::ErrorKind::BrokenPipe);
}

fn assert_times_out(body: impl FnOnce() + 'static) {
    let future = FiberFuture::new(body).unwrap();
    assert!(run_locally(async { tokio::time::timeout(Duration::from_millis(5), future).await }).is_err());
}

#[test]
fn a_stream_that_is_always_ready_cannot_starve_a_timer() {
    struct Endless;
    impl tokio::io::AsyncRead for Endless {
        fn poll_read(
            self: std::pin::Pin<&mut Self>,
            _: &mut std::task::Context<'_>,
            buffer: &mut tokio::io::ReadBuf<'_>,
        ) -> std::task::Poll<std::io::Result<()>> {
            buffer.put_slice(b"x");
            Ok(()).into()
        }
    }
    assert_times_out(|| while Blocking(Endless).read(&mut [0]).unwrap() == 1 {});
}

#[test]
fn a_buffered_writer_can_flush_while_it_is_cancelled() {
    let (writer, _reader) = tokio::io::duplex(3);
    assert_times_out(|| {
        let mut writer = BufWriter::new(Blocking(writer));
        writer.write_all(b"more than the pipe holds").unwrap();
        neap_fiber::wait(std::future::pending::<()>());
    });
}
