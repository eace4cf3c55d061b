-- flags: --max-reductions 100000
-- fails: reductions
string.find(("a"):rep(60), ("a*"):rep(30) .. "b")
