-- flags: --seed 7 --slice 100
package.path = "modules/?.lua"

print(require("wrong_sums").wrong) --> 0
