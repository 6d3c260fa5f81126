package main

import "testing"

func TestJUnitClassesEndInTheFile(t *testing.T) {
	for file, want := range map[string]string{
		"size.test.yaml":               "size_test",
		"policies/v1.2/size.test.json": "policies.v1_2.size_test",
		"../size.test/kaptest.yaml":    "size_test.kaptest",
		"<stdin>":                      "<stdin>",
	} {
		if got := junitClass(file); got != want {
			t.Errorf("%s gives %s, want %s", file, got, want)
		}
	}
}
