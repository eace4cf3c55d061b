//! The example server, on loopback, with clients that misbehave.

use crate::running::{EXAMPLES, Running};
use crate::{NEAP, Neap};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

struct Server {
    running: Running,
    port: u16,
}

struct Client(BufReader<TcpStream>);

impl Server {
    fn start(descriptors: &str, seconds: &str) -> Server {
        let (limited, example) = ("ulimit -n $0 && exec \"$@\"", format!("{EXAMPLES}/http_server.lua"));
        let mut running = Neap::through("/bin/sh", ["-c", limited, descriptors, NEAP, &example, "0", seconds]).start();
        let port = running.line().rsplit(' ').next().unwrap().parse().unwrap();
        Server { running, port }
    }

    fn send(&self, text: &str) -> Client {
        let stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        let mut client = Client(BufReader::new(stream));
        client.send(text);
        client
    }

    /// Its open connections, this one included, and its heap in KiB.
    fn statistics(&self) -> (u32, u32) {
        let body = self.send(&get("/stats")).response().1;
        let mut numbers = body.split(' ').filter_map(|word| word.parse().ok());
        (numbers.next().unwrap(), numbers.next().unwrap())
    }
}

fn get(path: &str) -> String {
    format!("GET {path} HTTP/1.1\r\nHost: test\r\n\r\n")
}

impl Client {
    fn send(&mut self, text: &str) {
        self.0.get_mut().write_all(text.as_bytes()).unwrap();
    }

    fn response(&mut self) -> (u16, String) {
        let head: Vec<_> = self.0.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let second_word = |line: usize| head[line].split(' ').nth(1).unwrap().parse::<u16>().unwrap();
        let mut body = vec![0; second_word(1).into()];
        self.0.read_exact(&mut body).unwrap();
        (second_word(0), String::from_utf8(body).unwrap())
    }
}

#[test]
fn it_serves_a_crowd_while_handlers_spin_and_clients_misbehave() {
    let server = Server::start("1000", "1000");
    let _spinning = [(); 4].map(|()| server.send(&get("/spin")));
    let _stalled = server.send("GET /hello HTTP/1.1\r\nHo");
    let mut endless = server.send("GET /");
    while endless.0.get_mut().write_all(&[b'x'; 4096]).is_ok() {}
    // Closing with the answer unread is a reset.
    server.send(&(get("/hello") + "GET")).0.get_ref().peek(&mut [0]).unwrap();

    let mut crowd: Vec<_> = (0..200).map(|_| server.send("")).collect();
    let mut heaps = Vec::new();
    for _ in 0..20 {
        crowd.iter_mut().for_each(|client| client.send(&get("/hello")));
        crowd.iter_mut().for_each(|client| assert_eq!(client.response(), (200, "Hello, World!\n".into())));
        heaps.push(server.statistics().1);
    }
    assert!(heaps[10..].iter().max().unwrap() < &(2 * heaps[..10].iter().max().unwrap()), "{heaps:?}");
    drop(crowd);
    assert!((0..10_000).any(|_| server.statistics().0 == 6), "the spinners, the stalled client and this one");

    server.running.signal(libc::SIGTERM);
    let (status, stdout, stderr) = server.running.finish();
    assert_eq!((status.code(), &*stdout, &*stderr), (Some(0), "stopping on SIGTERM\n", ""));
}

#[test]
fn each_request_has_a_time_limit() {
    let server = Server::start("100", "0.2");
    let slow = [get("/spin"), get("/sleep"), "GET / HTTP/1.1\r\n".into()].map(|request| server.send(&request));
    assert_eq!(server.send("POST /echo HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi").response(), (200, "hi".into()));
    assert_eq!([&get("/none"), "?\n"].map(|request| server.send(request).response().0), [404, 400]);
    assert_eq!(slow.map(|mut client| client.response().0), [503; 3]);
}

#[test]
fn it_outlives_running_out_of_descriptors() {
    let mut server = Server::start("32", "1000");
    let crowd: Vec<_> = (0..40).map(|_| server.send("")).collect();
    assert_eq!(server.running.error_line(), "cannot accept: Too many open files");
    drop(crowd);
    assert_eq!(server.send(&get("/hello")).response().0, 200);
}
