package v1

type Colour struct {
	Oxide string `json:"oxide"`
}
