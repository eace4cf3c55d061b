local function why(source) print((select(2, load(source, "=t")))) end
why("goto nowhere") --> t:1: no visible label 'nowhere' for <goto> at line 1
why("do ::inner:: end goto inner") --> t:1: no visible label 'inner' for <goto> at line 1
why("::outer:: local function f() goto outer end") --> t:1: no visible label 'outer' for <goto> at line 1
why("::twice:: ::twice::") --> t:1: label 'twice' already defined on line 1
why("::twice:: do ::twice:: end") --> t:1: label 'twice' already defined on line 1
why("goto skip; local x; ::skip:: print(x)") --> t:1: <goto skip> at line 1 jumps into the scope of local 'x'
why("repeat goto last; local x; ::last:: until x") --> t:1: <goto last> at line 1 jumps into the scope of local 'x'
why("break") --> t:1: break outside loop at line 1
why("while true do local function f() break end end") --> t:1: break outside loop at line 1
