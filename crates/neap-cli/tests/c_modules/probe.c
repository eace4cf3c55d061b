/* Calls every function of Lua's API. The scripts in same/ print what comes of that. */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <lauxlib.h>
#include <lua.h>
#include <lualib.h>

#define F(name) static int name(lua_State *L)
#define INT(n) ((int)luaL_checkinteger(L, n))
#define STR(n) luaL_checkstring(L, n)
#define OPT(n) luaL_optstring(L, n, NULL)
#define SAY(...) lua_pushfstring(L, __VA_ARGS__)
#define ALL lua_gettop(L)

F(nothing) { (void)L; return 0; }

/* The stack and plain values */

F(shuffle) {
  lua_settop(L, 6);
  lua_rotate(L, 2, 2);
  lua_rotate(L, -3, -1);
  lua_copy(L, 1, -1);
  lua_pushvalue(L, 2);
  lua_insert(L, 1);
  lua_remove(L, 3);
  SAY("%d %d %d", lua_absindex(L, -2), lua_checkstack(L, 5000), lua_checkstack(L, 5000000));
  return ALL;
}
F(many) {
  int count = INT(1);
  luaL_checkstack(L, count, "many");
  for (int i = 1; i <= count; i++) lua_pushinteger(L, i);
  return count;
}
F(describe) {
  int is_number, is_integer;
  lua_Number number = lua_tonumberx(L, 1, &is_number);
  lua_Integer integer = lua_tointegerx(L, 1, &is_integer);
  const char *kind = luaL_typename(L, 1);
  if (lua_isnone(L, 1)) return SAY("%s", kind), 1;
  SAY("%s %d: %d%d%d%d%d%d %f/%d %I/%d len %I, %d%d%d", kind, lua_type(L, 1), lua_isnumber(L, 1), lua_isstring(L, 1),
      lua_isinteger(L, 1), lua_iscfunction(L, 1), lua_isuserdata(L, 1), lua_toboolean(L, 1), number, is_number, integer,
      is_integer, (lua_Integer)lua_rawlen(L, 1), lua_topointer(L, 1) != NULL, lua_tothread(L, 1) != NULL,
      lua_tocfunction(L, 1) == nothing);
  size_t len = 99;
  const char *text = lua_tolstring(L, 1, &len);
  SAY("%s %d %s", text, (int)len, luaL_typename(L, 1));
  return 2;
}
F(plain) {
  lua_pushnil(L);
  lua_pushboolean(L, 7);
  lua_pushnumber(L, 2);
  lua_pushlstring(L, "a\0b", 3);
  lua_pushlstring(L, NULL, 0);
  lua_pushstring(L, NULL);
  lua_pushinteger(L, (lua_Integer)lua_stringtonumber(L, " 0x10 "));
  lua_pushinteger(L, (lua_Integer)lua_stringtonumber(L, "1e"));
  lua_pushnumber(L, lua_version(L));
  lua_pushboolean(L, strncmp(lua_ident, "$LuaVersion:", 12) == 0);
  return ALL;
}
F(light) { lua_pushlightuserdata(L, (void *)(intptr_t)INT(1)); return 1; }
static void say_from_list(lua_State *L, const char *format, ...) {
  va_list list;
  va_start(list, format);
  lua_pushvfstring(L, format, list);
  va_end(list);
}
#define SPILLING "%d %f %d %f %d %f %d %f %d %f %d %f %d %f %d %f %d %f %f %s", \
  -1, 1.5, 2, 2.0, 3, 3.5, 4, 4.5, 5, 5.5, 6, 6.5, 7, 7.5, 8, 8.5, -9, 9.5, 1e100, "end"
F(formats) {
  SAY(SPILLING);
  say_from_list(L, SPILLING);
  SAY("%c%% %I %p %U%U%U%U%U", 'x', LUA_MININTEGER, (void *)0xbeef, 65L, 0xe9L, 0x20acL, 0x1f600L, 0x7fffffffL);
  return ALL;
}
F(complain) { return luaL_error(L, SPILLING); }
F(raise_value) { return lua_error(L); }
F(check) {
  static const char *const options[] = {"red", "green", NULL};
  size_t len = 0;
  switch (STR(1)[0]) {
  case 'a': luaL_checkany(L, 2); return 0;
  case 'i': lua_pushinteger(L, luaL_checkinteger(L, 2) + luaL_optinteger(L, 3, 10)); return 1;
  case 'n': lua_pushnumber(L, luaL_checknumber(L, 2) + luaL_optnumber(L, 3, 0.5)); return 1;
  case 's': { const char *text = luaL_optlstring(L, 2, "default", &len); SAY("%s %d", text, (int)len); return 1; }
  case 't': luaL_checktype(L, 2, LUA_TTABLE); return 0;
  case 'o': lua_pushinteger(L, luaL_checkoption(L, 2, "green", options)); return 1;
  case 'T': return luaL_typeerror(L, 2, "teapot");
  case 'v': luaL_checkversion_(L, luaL_checknumber(L, 2), (size_t)luaL_optinteger(L, 3, LUAL_NUMSIZES)); return 0;
  default: return luaL_argerror(L, 1, "unknown");
  }
}
F(buffer) {
  luaL_Buffer text;
  int count = INT(1);
  luaL_buffinit(L, &text);
  for (int i = 0; i < count; i++) {
    luaL_addchar(&text, 'c');
    luaL_addlstring(&text, "lmn", 2);
    luaL_addstring(&text, "str");
    lua_pushvalue(L, 2);
    lua_call(L, 0, 1);
    luaL_addvalue(&text);
    luaL_addgsub(&text, "a.b.", ".", "::");
    memcpy(luaL_prepbuffsize(&text, 10), "xyz", 3);
    luaL_addsize(&text, 3);
    luaL_buffsub(&text, 1);
  }
  luaL_pushresult(&text);
  memset(luaL_buffinitsize(L, &text, 3000), '-', 3000);
  luaL_pushresultsize(&text, 2000);
  luaL_gsub(L, "one two one", "one", "1");
  return ALL - 2;
}
F(results) {
  errno = ENOENT;
  luaL_fileresult(L, 0, "name");
  luaL_fileresult(L, 1, NULL);
  errno = 0;
  luaL_execresult(L, 0);
  luaL_execresult(L, 3 << 8);
  luaL_execresult(L, 9);
  return ALL;
}

/* Tables, operators and userdata */

F(access) {
  static const char key = 0;
  lua_pushinteger(L, 1), lua_setfield(L, 1, "field");
  lua_pushinteger(L, 2), lua_seti(L, 1, 7);
  lua_pushboolean(L, 1), lua_pushinteger(L, 3), lua_settable(L, 1);
  lua_pushinteger(L, 4), lua_rawseti(L, 1, 8);
  lua_pushinteger(L, 5), lua_rawsetp(L, 1, &key);
  lua_pushnumber(L, 0.5), lua_pushinteger(L, 6), lua_rawset(L, 1);
  lua_pushinteger(L, 7), lua_setglobal(L, "from_c");
  int types = lua_getfield(L, 1, "field");
  types += lua_geti(L, 1, 7);
  lua_pushboolean(L, 1), types += lua_gettable(L, 1);
  types += lua_rawgeti(L, 1, 8);
  types += lua_rawgetp(L, 1, &key);
  lua_pushnumber(L, 0.5), types += lua_rawget(L, 1);
  types += lua_getglobal(L, "from_c");
  lua_pushinteger(L, types);
  return ALL - 1;
}
F(copy) {
  lua_createtable(L, 2, 2);
  for (lua_pushnil(L); lua_next(L, 1);) lua_pushvalue(L, -2), lua_insert(L, -2), lua_rawset(L, 2);
  if (lua_getmetatable(L, 1)) lua_setmetatable(L, 2);
  return 1;
}
F(arith) { lua_arith(L, INT(1)); return 1; }
F(compare) {
  int equal = lua_compare(L, 1, 2, LUA_OPEQ), less = lua_compare(L, 1, 2, LUA_OPLT);
  int at_most = lua_compare(L, 1, 2, LUA_OPLE);
  SAY("%d%d%d%d%d", lua_rawequal(L, 1, 2), equal, less, at_most, lua_compare(L, 1, 9, LUA_OPEQ));
  return 1;
}
F(length) { lua_len(L, 1); lua_pushinteger(L, luaL_len(L, 1)); return 2; }
F(concat) { lua_concat(L, ALL); return ALL; }
F(display) {
  luaL_tolstring(L, 1, NULL);
  lua_pushinteger(L, luaL_getmetafield(L, 1, "__name"));
  lua_pushinteger(L, luaL_callmeta(L, 1, "__len"));
  return ALL - 1;
}
F(references) {
  int references[4];
  for (int i = 0; i < 3; i++) lua_pushinteger(L, i), references[i] = luaL_ref(L, LUA_REGISTRYINDEX);
  luaL_unref(L, LUA_REGISTRYINDEX, references[1]);
  luaL_unref(L, LUA_REGISTRYINDEX, LUA_NOREF);
  lua_pushliteral(L, "reused"), references[3] = luaL_ref(L, LUA_REGISTRYINDEX);
  for (int i = 0; i < 4; i++) lua_rawgeti(L, LUA_REGISTRYINDEX, references[i]);
  lua_pushnil(L), lua_pushinteger(L, luaL_ref(L, LUA_REGISTRYINDEX));
  lua_pushglobaltable(L);
  lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
  return ALL;
}
static int boxes;
F(free_box) { luaL_checkudata(L, 1, "probe.box"); boxes--; return 0; }
F(live_boxes) { lua_pushinteger(L, boxes); return 1; }
F(box) {
  lua_Integer *box = lua_newuserdatauv(L, (size_t)luaL_optinteger(L, 2, sizeof *box), 2);
  *box = INT(1), boxes++;
  if (luaL_newmetatable(L, "probe.box")) lua_pushcfunction(L, free_box), lua_setfield(L, -2, "__gc");
  lua_pop(L, 1);
  luaL_setmetatable(L, "probe.box");
  lua_pushliteral(L, "attached");
  int has_second = lua_setiuservalue(L, -2, 2);
  lua_pushnil(L);
  int has_third = lua_setiuservalue(L, -2, 3);
  SAY("%d %d %d", has_second, has_third, (int)((uintptr_t)box % 8));
  return 2;
}
F(unbox) {
  lua_pushboolean(L, luaL_testudata(L, 1, "probe.other") == NULL);
  lua_pushinteger(L, *(lua_Integer *)luaL_checkudata(L, 1, "probe.box"));
  for (int i = 1; i <= 3; i++) lua_pushinteger(L, lua_getiuservalue(L, 1, i));
  return ALL - 1;
}
F(write_stream) {
  luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
  if (stream->closef) fputs(STR(2), stream->f);
  lua_pushboolean(L, stream->closef != NULL && stream == lua_touserdata(L, 1));
  return 1;
}
F(read_stream) {
  luaL_Stream *stream = luaL_checkudata(L, 1, LUA_FILEHANDLE);
  char line[32];
  lua_pushstring(L, fgets(line, sizeof line, stream->f));
  return 1;
}
F(count_up) {
  lua_pushinteger(L, lua_tointeger(L, lua_upvalueindex(1)) + 1);
  lua_copy(L, -1, lua_upvalueindex(1));
  lua_pushinteger(L, lua_type(L, lua_upvalueindex(2)));
  return 2;
}
F(counters) {
  static const luaL_Reg list[] = {{"a", count_up}, {"b", count_up}, {"later", NULL}, {NULL, NULL}};
  lua_newtable(L);
  lua_pushvalue(L, 1);
  luaL_setfuncs(L, list, 1);
  lua_pushcfunction(L, nothing);
  return 2;
}

/* Calls, coroutines and slots to be closed */

F(call) { lua_call(L, ALL - 2, INT(1)); return ALL - 1; }
F(protect) { lua_pushinteger(L, lua_pcall(L, ALL - 2, LUA_MULTRET, lua_isnil(L, 1) ? 0 : 1)); return ALL - 1; }
static int continued(lua_State *L, int status, lua_KContext context) { SAY("k %d %d", status, (int)context); return ALL; }
F(call_k) { lua_callk(L, ALL - 1, LUA_MULTRET, 5, continued); SAY("direct"); return ALL; }
F(protect_k) { int status = lua_pcallk(L, ALL - 1, 1, 0, 6, continued); SAY("direct %d", status); return ALL; }
F(yield) { return lua_yield(L, ALL - 1); }
static int count_down(lua_State *L, int status, lua_KContext left) {
  lua_settop(L, 1);
  lua_pushinteger(L, left * 10 + status);
  return left == 0 ? ALL : lua_yieldk(L, 1, left - 1, count_down);
}
F(yield_k) { return count_down(L, LUA_OK, INT(1)); }
F(thread) {
  int has_body = ALL;
  lua_State *thread = lua_newthread(L);
  if (has_body) lua_pushvalue(L, 1), lua_xmove(L, thread, 1);
  return 1;
}
F(resume) {
  lua_State *thread = lua_tothread(L, 1);
  int arguments = ALL - 1, results = 0;
  lua_xmove(L, thread, arguments);
  int status = lua_resume(thread, L, arguments, &results);
  lua_xmove(thread, L, status <= LUA_YIELD ? results : 1);
  SAY("%d %d", status, lua_status(thread));
  return ALL - 1;
}
F(reset) {
  lua_State *thread = lua_tothread(L, 1);
  int status = lua_resetthread(thread);
  SAY("%d %d %s", status, lua_gettop(thread), status ? lua_tostring(thread, -1) : "");
  lua_settop(thread, 0);
  if (lua_isfunction(L, 2)) lua_pushvalue(L, 2), lua_xmove(L, thread, 1);
  return 1;
}
F(self) {
  int is_main = lua_pushthread(L);
  SAY("%d %d", is_main, lua_isyieldable(L));
  return 2;
}
static lua_State *opener;
F(call_on_opener) {
  lua_xmove(L, opener, 1);
  lua_pushinteger(opener, 20);
  lua_call(opener, 1, 1);
  lua_xmove(opener, L, 1);
  return 1;
}
F(own_extra) { lua_pushinteger(L, *(int *)lua_getextraspace(L)); return 1; }
F(extra) {
  *(int *)lua_getextraspace(L) = 42;
  lua_pushinteger(L, *(int *)lua_getextraspace(lua_newthread(L)));
  return 1;
}
F(closing) {
  for (int i = 2; i <= 4; i++) lua_toclose(L, i);
  lua_closeslot(L, 4);
  lua_settop(L, 2);
  if (lua_toboolean(L, 1)) return luaL_error(L, "after closing two");
  SAY("returned");
  return 1;
}
F(deep) {
  volatile char large[4 << 20];
  for (size_t i = sizeof large; i > 0; i -= 4096) large[i - 1] = 1;
  lua_call(L, 0, 1);
  lua_pushinteger(L, large[4095]);
  return 2;
}
F(churn) {
  const char *kept = SAY("kept %d", 1);
  for (int i = INT(1); i > 0; i--) lua_createtable(L, 60, 0), lua_pop(L, 1);
  lua_pushinteger(L, lua_gc(L, LUA_GCCOUNT));
  lua_pushstring(L, kept);
  return 2;
}

/* Chunks and the isolate */

static const char *read_byte(lua_State *L, void *data, size_t *len) {
  const char **rest = data;
  (void)L, *len = **rest != 0;
  return (*rest)++;
}
F(load) {
  const char *text = STR(2), *mode = OPT(3);
  switch (STR(1)[0]) {
  case 'r': lua_pushinteger(L, lua_load(L, read_byte, &text, "=reader", mode)); break;
  case 'b': lua_pushinteger(L, luaL_loadbufferx(L, text, lua_rawlen(L, 2), "=buffer", mode)); break;
  case 's': lua_pushinteger(L, luaL_loadstring(L, text)); break;
  default: lua_pushinteger(L, luaL_loadfilex(L, text, mode));
  }
  return 2;
}
static int write_piece(lua_State *L, const void *piece, size_t len, void *file) {
  return (void)L, fwrite(piece, 1, len, file) != len;
}
F(dump) {
  FILE *file = fopen(STR(1), "wb");
  lua_pushinteger(L, lua_dump(L, write_piece, file, 1));
  return fclose(file), 1;
}
F(collect) { lua_pushinteger(L, lua_gc(L, INT(1), (int)luaL_optinteger(L, 2, 0), 0, 0)); return 1; }
static char warnings[100];
static void note_warning(void *data, const char *piece, int is_continued) { strcat(strcat(data, piece), is_continued ? "+" : "."); }
F(isolate) {
  void *data;
  lua_Alloc allocate = lua_getallocf(L, &data);
  char *block = strcpy(allocate(data, NULL, 0, 6), "block");
  lua_pushstring(L, block = allocate(data, block, 6, 1000));
  allocate(data, block, 1000, 0);
  lua_atpanic(L, nothing);
  lua_pushboolean(L, lua_atpanic(L, NULL) == nothing);
  lua_pushinteger(L, lua_setcstacklimit(L, 1000));
  lua_setwarnf(L, note_warning, warnings);
  lua_warning(L, "one", 1), lua_warning(L, "two", 0);
  lua_pushstring(L, warnings);
  return ALL;
}
/* Gives each piece to the global `on_warning`, until that returns true. */
static void pass_warning(void *data, const char *piece, int is_continued) {
  lua_State *L = data;
  luaL_checkstack(L, 3, NULL);
  lua_getglobal(L, "on_warning"), lua_pushstring(L, piece), lua_pushboolean(L, is_continued);
  lua_call(L, 2, 1);
  if (lua_toboolean(L, -1)) lua_setwarnf(L, NULL, NULL);
  lua_pop(L, 1);
}
F(pass_warnings) { lua_setwarnf(L, pass_warning, L); return 0; }
F(warning) { lua_warning(L, STR(1), 0); return 0; }
static const char *read_result(lua_State *L, void *data, size_t *len) {
  (void)data, lua_settop(L, 3), lua_pushvalue(L, 3), lua_call(L, 0, 1);
  return lua_tolstring(L, -1, len);
}
static int write_by_call(lua_State *L, const void *piece, size_t len, void *data) {
  return (void)piece, (void)len, (void)data, lua_pushvalue(L, 3), lua_call(L, 0, 0), 0;
}
/* Each holds a copy of something, while it calls its third argument or makes too long a string. */
F(copying) {
  static char text[(4 << 20) + 1];
  memset(text, 'x', sizeof text - 1);
  switch (STR(1)[0]) {
  case 'l': lua_load(L, read_result, NULL, "=reader", NULL); break;
  case 'd': lua_pushvalue(L, 2), lua_dump(L, write_by_call, NULL, 0); break;
  case 'g': luaL_gsub(L, text, "old", "new"); break;
  case 'f': SAY("%s", text); break;
  case 'e': luaL_error(L, "%s", text); break;
  default: luaL_traceback(L, L, text, 0);
  }
  return 1;
}
F(open_small) { SAY("opened %s", STR(1)); return 1; }
F(modules) {
  static const lua_CFunction openers[] = {luaopen_base, luaopen_coroutine, luaopen_debug, luaopen_io, luaopen_math,
                                          luaopen_os, luaopen_package, luaopen_string, luaopen_table, luaopen_utf8};
  luaL_openlibs(L);
  luaL_requiref(L, "small", open_small, 1);
  luaL_requiref(L, "small", nothing, 0);
  for (int i = 0; i < 2; i++) {
    int existed = luaL_getsubtable(L, LUA_REGISTRYINDEX, "probe.table");
    lua_pop(L, 1), lua_pushinteger(L, existed);
  }
  for (int i = 0; i < 10; i++) lua_pushcfunction(L, openers[i]), lua_call(L, 0, 1);
  return ALL;
}
F(host_only) {
  switch (INT(1)) {
  case 1: lua_newstate(NULL, NULL); break;
  case 2: luaL_newstate(); break;
  case 3: lua_close(L); break;
  default: lua_setallocf(L, NULL, NULL);
  }
  return 0;
}

/* Debugging */

F(info) {
  lua_Debug record;
  lua_State *thread = lua_isthread(L, 2) ? lua_tothread(L, 2) : L;
  if (lua_isfunction(L, 1)) {
    lua_getinfo(L, ">Slnutr", &record);
  } else if (!lua_getstack(thread, INT(1), &record) || !lua_getinfo(thread, "Slnutr", &record)) {
    return 0;
  }
  SAY("%s %s %s %s %d line %d of %d-%d, %d %d %d %d", record.name, record.namewhat, record.what, record.short_src,
      record.srclen == strlen(record.source), record.currentline, record.linedefined, record.lastlinedefined, record.nups,
      record.nparams, record.isvararg, record.istailcall);
  return 1;
}
F(lines) { lua_Debug record; lua_pushinteger(L, lua_getinfo(L, ">fL", &record)); return 3; }
F(swap_local) {
  lua_Debug record;
  lua_getstack(L, 1, &record);
  lua_pushstring(L, lua_getlocal(L, &record, INT(1)));
  lua_pushvalue(L, 2);
  lua_pushstring(L, lua_setlocal(L, &record, INT(1)));
  return ALL - 2;
}
F(parameter) { lua_pushstring(L, lua_getlocal(L, NULL, INT(1))); return 1; }
F(upvalues) {
  lua_pushstring(L, lua_getupvalue(L, 1, 1));
  lua_pushstring(L, lua_getupvalue(L, 1, 9));
  lua_pushinteger(L, 99);
  lua_pushstring(L, lua_setupvalue(L, 2, 1));
  lua_pushboolean(L, lua_upvalueid(L, 1, 1) == lua_upvalueid(L, 2, 1));
  lua_upvaluejoin(L, 1, 1, 2, 1);
  lua_pushboolean(L, lua_upvalueid(L, 1, 1) == lua_upvalueid(L, 2, 1));
  return ALL - 2;
}
static char events[1000];
static void note_event(lua_State *L, lua_Debug *record) {
  lua_Debug top;
  lua_getinfo(L, "S", record);
  lua_getstack(L, 0, &top), lua_getinfo(L, "S", &top);
  sprintf(events + strlen(events), "%d:%d:%s:%s ", record->event, record->currentline, record->what, top.what);
}
F(hooked) {
  lua_sethook(L, note_event, LUA_MASKCALL | LUA_MASKRET | LUA_MASKLINE | LUA_MASKCOUNT, 100000);
  lua_call(L, 0, 0);
  SAY("%d %d %d", lua_gethook(L) == note_event, lua_gethookmask(L), lua_gethookcount(L));
  lua_sethook(L, NULL, 0, 0);
  SAY("%s%d", events, lua_gethook(L) == NULL);
  return 2;
}
static void refuse(lua_State *L, lua_Debug *record) { lua_pushfstring(L, "spent %d", record->event), lua_error(L); }
F(budget) {
  lua_sethook(L, refuse, LUA_MASKCOUNT, 1000);
  lua_pushinteger(L, lua_gethookmask(lua_newthread(L)));
  return 1;
}
F(wrapping) { lua_pushcfunction(L, nothing), lua_pushcclosure(L, hooked, 1); return 1; }
F(is_hook_wrapped) { lua_pushboolean(L, (void *)lua_gethook(L) == (void *)nothing); return 1; }
F(where) { luaL_where(L, 1), luaL_where(L, 0), luaL_traceback(L, lua_tothread(L, 1), "message", 1); return 3; }

/* Has static state, as many libraries do. Gives how many calls were inside it at once. */
F(exclusive) {
  static int inside;
  int before = ++inside;
  lua_call(L, 0, 0);
  lua_pushinteger(L, before > inside ? before : inside);
  return inside--, 1;
}
/* The same for two calls exactly when the second has the stack of the first. */
F(report_stack) { lua_pushinteger(L, (intptr_t)__builtin_frame_address(0)); lua_call(L, 1, 0); return 0; }

#define E(name) {#name, name}
int luaopen_probe(lua_State *L) {
  static const luaL_Reg list[] = {
      E(nothing), E(shuffle), E(many), E(describe), E(plain), E(light), E(formats), E(complain), E(raise_value), E(check),
      E(buffer), E(results), E(access), E(copy), E(arith), E(compare), E(length), E(concat), E(display), E(references),
      E(live_boxes), E(box), E(unbox), E(write_stream), E(read_stream), E(counters), E(call), E(protect), E(call_k), E(protect_k),
      E(yield), E(yield_k), E(thread), E(resume), E(reset), E(self), E(call_on_opener), E(extra), E(closing), E(deep),
      E(churn), E(load), E(dump), E(collect), E(isolate), E(modules), E(host_only), E(info), E(lines), E(swap_local),
      E(parameter), E(upvalues), E(hooked), E(wrapping), E(budget), E(own_extra), E(is_hook_wrapped), E(where), E(exclusive), E(report_stack),
      E(pass_warnings), E(warning), E(copying), {NULL, NULL}};
  opener = L;
  luaL_newlib(L, list);
  return 1;
}

int luaopen_probe_inner(lua_State *L) { return SAY("%s from %s", STR(1), STR(2)), 1; }
