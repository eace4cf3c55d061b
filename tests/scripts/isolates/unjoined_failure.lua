-- fails: isolate 2 failed: unjoined_failure.lua:2: nobody listens
require("neap.isolate").spawn(function() error "nobody listens" end)
