/* An opener that does nothing, and so also serves as the emptiest C function. */
int luaopen_empty(void *state) {
  (void)state;
  return 0;
}
