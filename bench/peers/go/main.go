// The workloads of bench/README.md in Go. Usage: main WORKLOAD N THREADS
package main

import (
	"bytes"
	"fmt"
	"iter"
	"net"
	"os"
	"runtime"
	"runtime/metrics"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"
)

func main() {
	name := os.Args[1]
	n := must(strconv.Atoi(os.Args[2]))
	runtime.GOMAXPROCS(must(strconv.Atoi(os.Args[3])))
	workload := map[string]func(int) (float64, string){
		"generator": generator, "spawn": spawn, "idle": idle, "pingpong": pingpong, "ring": ring,
		"skynet": skynet, "sleepers": sleepers, "fairness": fairness, "gcpause": gcpause, "http": http,
	}[name]
	if workload == nil {
		fmt.Fprintln(os.Stderr, "unsupported workload:", name)
		os.Exit(2)
	}
	value, unit := workload(n)
	fmt.Printf("%s %.1f %s\n", name, value, unit)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(ok bool) {
	if !ok {
		panic("wrong result")
	}
}

func nsPer(start time.Time, n int) float64 { return float64(time.Since(start)) / float64(n) }

func rss() (kb int) {
	_, rest, _ := bytes.Cut(must(os.ReadFile("/proc/self/status")), []byte("VmRSS:"))
	must(fmt.Sscan(string(rest), &kb))
	return kb * 1024
}

func cpuNs() int64 {
	var u syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &u))
	return u.Utime.Nano() + u.Stime.Nano()
}

func generator(n int) (float64, string) {
	start, sum := time.Now(), 0
	next, _ := iter.Pull(func(yield func(int) bool) {
		for i := 0; i < n && yield(i); i++ {
		}
	})
	for v, ok := next(); ok; v, ok = next() {
		sum += v
	}
	check(sum == n*(n-1)/2)
	return nsPer(start, n), "ns"
}

// forkJoin runs task(i) in n goroutines and returns the sum of their results.
func forkJoin(n int, task func(int) int) (sum int) {
	results := make([]int, n)
	var wg sync.WaitGroup
	wg.Add(n)
	for i := range n {
		go func() { results[i] = task(i); wg.Done() }()
	}
	wg.Wait()
	for _, v := range results {
		sum += v
	}
	return sum
}

func spawn(n int) (float64, string) {
	start := time.Now()
	check(forkJoin(n, func(i int) int { return i }) == n*(n-1)/2)
	return nsPer(start, n), "ns"
}

func idle(n int) (float64, string) {
	before := rss()
	inboxes := make([]chan int, n)
	var parked, done sync.WaitGroup
	parked.Add(n)
	done.Add(n)
	for i := range inboxes {
		inbox := make(chan int)
		inboxes[i] = inbox
		go func() { parked.Done(); check(<-inbox == i); done.Done() }()
	}
	parked.Wait()
	grown := rss() - before
	for i, inbox := range inboxes {
		inbox <- i
	}
	done.Wait()
	return float64(grown) / float64(n), "bytes"
}

func pingpong(n int) (float64, string) {
	ping, pong := make(chan int), make(chan int)
	go func() {
		for v := range ping {
			pong <- v + 1
		}
	}()
	start, v := time.Now(), 0
	for range n {
		ping <- v
		v = <-pong
	}
	check(v == n)
	return nsPer(start, n), "ns"
}

func ring(n int) (float64, string) {
	const size = 10_000
	links, done := make([]chan int, size), make(chan int)
	for i := range links {
		links[i] = make(chan int, 1)
	}
	for i, in := range links {
		out := links[(i+1)%size]
		go func() {
			for left := range in {
				if left == 0 {
					done <- i
				} else {
					out <- left - 1
				}
			}
		}()
	}
	links[0] <- size
	<-done
	start := time.Now()
	links[0] <- n
	check(<-done == n%size)
	return nsPer(start, n), "ns"
}

func skynetNode(parent chan<- int, first, size int) {
	if size == 1 {
		parent <- first
		return
	}
	children, sum := make(chan int, 10), 0
	for i := range 10 {
		go skynetNode(children, first+i*size/10, size/10)
	}
	for range 10 {
		sum += <-children
	}
	parent <- sum
}

func skynet(n int) (float64, string) {
	start, root := time.Now(), make(chan int, 1)
	go skynetNode(root, 0, n)
	check(<-root == n*(n-1)/2)
	return nsPer(start, 1e6), "ms"
}

func sleepers(n int) (float64, string) {
	start, before := time.Now(), cpuNs()
	slept := forkJoin(n, func(i int) (total int) {
		for k := range 10 {
			ms := 1 + (i+k)%10
			time.Sleep(time.Duration(ms) * time.Millisecond)
			total += ms
		}
		return total
	})
	check(slept == 55*n && time.Since(start) >= 55*time.Millisecond)
	return float64(cpuNs()-before) / float64(10*n), "ns"
}

var spinResult uint64

func fairness(n int) (float64, string) {
	for range n {
		go func() {
			x := uint64(1)
			for x != 0 { // xorshift never reaches zero
				x ^= x << 13
				x ^= x >> 7
				x ^= x << 17
			}
			spinResult = x
		}()
	}
	var late []time.Duration
	for start := time.Now(); time.Since(start) < 2*time.Second; {
		t := time.Now()
		time.Sleep(time.Millisecond)
		late = append(late, time.Since(t)-time.Millisecond)
	}
	slices.Sort(late)
	fmt.Println("wakeups", len(late))
	return float64(late[len(late)*99/100]) / 1e3, "us"
}

type record struct{ id, count, a, b int }

var recent [64]*record

func gcCycles() uint64 {
	sample := []metrics.Sample{{Name: "/gc/cycles/total:gc-cycles"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func gcpause(n int) (float64, string) {
	tasks := make([]func() (*record, bool), n)
	for i := range tasks {
		tasks[i], _ = iter.Pull(func(yield func(*record) bool) {
			for r := (&record{id: i}); yield(r); r.count++ {
			}
		})
		tasks[i]()
	}
	runtime.GC()
	longestGap := func(allocations int, finished func() bool) float64 {
		start := time.Now()
		var last, worst time.Duration
		for i := 0; i%4096 != 0 || !finished(); i++ {
			r, _ := tasks[i%n]()
			check(r.id == i%n)
			for k := range allocations {
				recent[k] = &record{i, k, i, k}
			}
			now := time.Since(start)
			last, worst = now, max(worst, now-last)
		}
		return float64(worst) / 1e3
	}
	start := time.Now()
	fmt.Printf("noise %.1f us\n", longestGap(0, func() bool { return time.Since(start) > 2*time.Second }))
	goal := gcCycles() + 4
	return longestGap(len(recent), func() bool { return gcCycles() >= goal }), "us"
}

func http(int) (float64, string) {
	const end = "\r\n\r\n"
	const response = "HTTP/1.1 200 OK\r\nContent-Length: 13\r\n\r\nHello, World!"
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	for {
		conn := must(listener.Accept())
		go func() {
			defer conn.Close()
			in, out, matched := make([]byte, 4096), []byte(nil), 0
			for {
				n, err := conn.Read(in)
				if err != nil {
					return
				}
				out = out[:0]
				for _, b := range in[:n] {
					if b != end[matched] {
						matched = 0
					} else if matched++; matched == len(end) {
						matched, out = 0, append(out, response...)
					}
				}
				if _, err := conn.Write(out); err != nil {
					return
				}
			}
		}()
	}
}
