package kube

import (
	"reflect"
	"strings"
	"time"

	"github.com/google/uuid"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/storage/names"
)

// Now is the time at which every request arrives.
func Now() metav1.Time {
	return metav1.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
}

// GenerateName is the server's, with a fixed suffix.
func GenerateName(prefix string) string {
	return prefix[:min(len(prefix), names.MaxGeneratedNameLength)] + "bcdfg"
}

// UID gives the same identifier whenever it is given the same names.
func UID(names ...string) types.UID {
	return types.UID(uuid.NewSHA1(uuid.Nil, []byte(strings.Join(names, "/"))).String())
}

// PinClock replaces by Now the times that a defaulter or a strategy read from the real clock since start.
func PinClock(object runtime.Object, start time.Time) {
	pinClock(reflect.ValueOf(object), start.Truncate(time.Second), time.Now())
}

func pinClock(value reflect.Value, start, end time.Time) {
	switch value.Kind() {
	case reflect.Pointer:
		pinClock(value.Elem(), start, end)
	case reflect.Slice:
		for i := range value.Len() {
			pinClock(value.Index(i), start, end)
		}
	case reflect.Struct:
		if !value.CanSet() {
			return
		}
		if t, ok := value.Addr().Interface().(*metav1.Time); ok {
			if !t.Time.Before(start) && !t.After(end) {
				*t = Now()
			}
			return
		}
		for i := range value.NumField() {
			pinClock(value.Field(i), start, end)
		}
	}
}
