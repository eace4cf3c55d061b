return function() return "part" end
