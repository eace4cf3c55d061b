local function hex(text) return (text:gsub(".", function(byte) return ("%02x"):format(byte:byte()) end)) end
print(hex(string.pack("<i2 >I3 <i9 >f", -2, 258, -1, 1))) --> feff000102ffffffffffffffffff3f800000
print(hex(string.pack("<!4 b i4 s1 Xi2 z c3 x", 1, 2, "ab", "c", "d"))) --> 010000000200000002616200630064000000
print(string.unpack("<i2 >I3 z s1 c2 d", string.pack("<i2 >I3 z s1 c2 d", -2, 258, "a", "bc", "de", 0.25))) --> -2	258	a	bc	de	0.25	21
print(string.packsize("!b d"), string.unpack("B", "abc", -1)) --> 16	99	4
print(pcall(string.pack, "b", 128)) --> false	bad argument #2 to 'string.pack' (integer overflow)
print(pcall(string.pack, "z", "\0")) --> false	bad argument #2 to 'string.pack' (string contains zeros)
print(pcall(string.pack, "i17", 0)) --> false	integral size (17) out of limits [1,16]
print(pcall(string.packsize, "s")) --> false	bad argument #1 to 'string.packsize' (variable-length format)
print(pcall(string.unpack, "s1", "\5abc")) --> false	bad argument #2 to 'string.unpack' (data string too short)
print(pcall(string.unpack, "<I9", "\0\0\0\0\0\0\0\0\1")) --> false	9-byte integer does not fit into Lua Integer
