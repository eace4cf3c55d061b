return "nested"
