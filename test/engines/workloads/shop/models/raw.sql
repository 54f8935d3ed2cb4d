select range as id from range(1000)
