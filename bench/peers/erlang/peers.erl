%% The workloads of bench/README.md in Erlang. Usage: erl -run peers main WORKLOAD N
-module(peers).
-export([main/1, parked/2]).

main([Name, N]) ->
    process_flag(message_queue_data, off_heap),
    {Value, Unit} = run(Name, list_to_integer(N)),
    io:format("~s ~.1f ~s~n", [Name, float(Value), Unit]),
    halt().

run("spawn", N) ->
    Me = self(),
    Start = now_ns(),
    times(N, fun(I) -> spawn(fun() -> Me ! I end) end),
    true = sum(N, 0) =:= N * (N - 1) div 2,
    {(now_ns() - Start) / N, ns};
run("idle", N) ->
    idle(N, fun parked/2);
run("idle-min", N) ->
    idle(N, fun(Parent, I) -> erlang:hibernate(?MODULE, parked, [Parent, I]) end);
run("pingpong", N) ->
    process_flag(message_queue_data, on_heap),
    Me = self(),
    Echo = spawn(fun Loop() -> receive V -> Me ! V + 1, Loop() end end),
    Start = now_ns(),
    N = ping(Echo, N, 0),
    {(now_ns() - Start) / N, ns};
run("ring", N) ->
    Me = self(),
    Size = 10000,
    First = spawn(fun() -> receive {next, Next} -> hop(Me, 0, Next) end end),
    Link = fun(I, Next) -> spawn(fun() -> hop(Me, I, Next) end) end,
    First ! {next, lists:foldr(Link, First, lists:seq(1, Size - 1))},
    First ! Size,
    0 = sum(1, 0),
    Start = now_ns(),
    First ! N,
    true = sum(1, 0) =:= N rem Size,
    {(now_ns() - Start) / N, ns};
run("skynet", N) ->
    Me = self(),
    Start = now_ns(),
    spawn(fun() -> skynet(Me, 0, N) end),
    true = sum(1, 0) =:= N * (N - 1) div 2,
    {(now_ns() - Start) / 1.0e6, ms};
run("sleepers", N) ->
    Me = self(),
    {Start, Before} = {now_ns(), cpu_ns()},
    times(N, fun(I) -> spawn(fun() -> Me ! sleep(I, 0, 0) end) end),
    true = sum(N, 0) =:= 55 * N andalso now_ns() - Start >= 55000000,
    {(cpu_ns() - Before) / (10 * N), ns};
run("fairness", N) ->
    times(N, fun(_) -> spawn(fun() -> spin(1) end) end),
    Late = lists:sort(lateness(now_ns() + 2000000000)),
    io:format("wakeups ~b~n", [length(Late)]),
    {lists:nth(length(Late) * 99 div 100 + 1, Late) / 1000, us};
run("gcpause", N) ->
    process_flag(message_queue_data, on_heap),
    Me = self(),
    Hold = fun(I) -> spawn(fun() -> hold(Me, {I, 0, 0, 0}) end) end,
    %% A persistent term is outside every heap, so the loop's collections never copy it.
    persistent_term:put(tasks, list_to_tuple([Hold(I) || I <- lists:seq(0, N - 1)])),
    Tasks = persistent_term:get(tasks),
    times(N, fun(I) -> resume(Tasks, I) end),
    garbage_collect(),
    Gap = fun(Allocations, Seconds) ->
        Now = now_ns(),
        longest_gap(Tasks, Allocations, 0, Now, 0, Now + Seconds * 1000000000) / 1000
    end,
    io:format("noise ~.1f us~n", [Gap(0, 2)]),
    {Gap(64, 4), us};
run("http", _) ->
    Options = [binary, {ip, {127, 0, 0, 1}}, {active, true}, {nodelay, true}, {backlog, 1024}],
    {ok, Listener} = gen_tcp:listen(0, Options),
    {ok, Port} = inet:port(Listener),
    io:format("~b~n", [Port]),
    spawn(fun() -> accept(Listener, binary:compile_pattern(<<"\r\n\r\n">>)) end),
    timer:sleep(infinity);
run(Name, _) ->
    io:format(standard_error, "unsupported workload: ~s~n", [Name]),
    halt(2).

now_ns() -> erlang:monotonic_time(nanosecond).

proc(File, Pattern) ->
    {ok, Text} = file:read_file("/proc/self/" ++ File),
    {match, Numbers} = re:run(Text, Pattern, [{capture, all_but_first, binary}]),
    lists:sum([binary_to_integer(B) || B <- Numbers]).

rss() -> proc("status", "VmRSS:\\s*(\\d+)") * 1024.

%% utime + stime, in ticks of 10 ms.
cpu_ns() -> proc("stat", "\\) (?:\\S+ ){11}(\\d+) (\\d+)") * 10000000.

times(0, _) -> ok;
times(N, F) -> F(N - 1), times(N - 1, F).

sum(0, Sum) -> Sum;
sum(N, Sum) -> receive V -> sum(N - 1, Sum + V) end.

idle(N, Park) ->
    Me = self(),
    Before = rss(),
    Pids = [spawn(fun() -> Park(Me, I) end) || I <- lists:seq(0, N - 1)],
    settle(),
    Grown = rss() - Before,
    lists:foreach(fun(Pid) -> Pid ! wake end, Pids),
    true = sum(N, 0) =:= N * (N - 1) div 2,
    {Grown / N, bytes}.

settle() ->
    timer:sleep(100),
    statistics(total_run_queue_lengths) =:= 0 orelse settle().

parked(Parent, I) -> receive wake -> Parent ! I end.

ping(_, 0, V) -> V;
ping(Echo, N, V) -> Echo ! V, receive Reply -> ping(Echo, N - 1, Reply) end.

hop(Parent, I, Next) ->
    receive
        0 -> Parent ! I;
        Left -> Next ! Left - 1
    end,
    hop(Parent, I, Next).

skynet(Parent, First, 1) ->
    Parent ! First;
skynet(Parent, First, Size) ->
    {Me, Part} = {self(), Size div 10},
    times(10, fun(I) -> spawn(fun() -> skynet(Me, First + I * Part, Part) end) end),
    Parent ! sum(10, 0).

sleep(_, 10, Total) -> Total;
sleep(I, K, Total) ->
    Ms = 1 + (I + K) rem 10,
    receive after Ms -> sleep(I, K + 1, Total + Ms) end.

spin(X) -> spin((X * 1103515 + 12345) band 16#7fffffff).

lateness(Deadline) ->
    case now_ns() of
        T when T >= Deadline -> [];
        T -> receive after 1 -> Late = now_ns() - T - 1000000, [Late | lateness(Deadline)] end
    end.

hold(Parent, {I, Count, A, B}) ->
    receive resume -> Parent ! I, hold(Parent, {I, Count + 1, A, B}) end.

resume(Tasks, I) ->
    element(I + 1, Tasks) ! resume,
    I = sum(1, 0).

longest_gap(_, _, _, Last, Worst, Deadline) when Last >= Deadline -> Worst;
longest_gap(Tasks, Allocations, I, Last, Worst, Deadline) ->
    resume(Tasks, I rem tuple_size(Tasks)),
    put(recent, allocate(I, Allocations, [])),
    Now = now_ns(),
    longest_gap(Tasks, Allocations, I + 1, Now, max(Worst, Now - Last), Deadline).

allocate(_, 0, Records) -> Records;
allocate(I, K, Records) -> allocate(I, K - 1, [{I, K, I, K} | Records]).

accept(Listener, End) ->
    {ok, Socket} = gen_tcp:accept(Listener),
    spawn(fun() -> accept(Listener, End) end),
    serve(Socket, End, <<>>).

serve(Socket, End, Pending) ->
    receive
        {tcp, Socket, Data} when Pending =:= <<>> -> respond(Socket, End, Data, []);
        {tcp, Socket, Data} -> respond(Socket, End, <<Pending/binary, Data/binary>>, []);
        _Closed -> ok
    end.

respond(Socket, End, Data, Out) ->
    Response = <<"HTTP/1.1 200 OK\r\nContent-Length: 13\r\n\r\nHello, World!">>,
    case binary:split(Data, End) of
        [_, Rest] -> respond(Socket, End, Rest, [Response | Out]);
        [Rest] -> gen_tcp:send(Socket, Out), serve(Socket, End, Rest)
    end.
