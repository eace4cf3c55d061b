#!/usr/bin/env neap
return coroutine.yield(y), 2
