module example.com/glazes

go 1.24
