package kube

import "encoding/json"

// ViaJSON fills a Go value from another, as a controller or a webhook decodes what it is sent. An error names the field.
func ViaJSON(from, to any) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}
