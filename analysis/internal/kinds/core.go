package kinds

// The built-in kinds that have a part of their own in admission, or in what may be shown.
var (
	Namespace = Kind{Kind: "Namespace"}
	Pod       = Kind{Kind: "Pod"}
	Secret    = Kind{Kind: "Secret"}
)
