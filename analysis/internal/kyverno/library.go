package kyverno

import (
	"bytes"
	"compress/gzip"
	"crypto/md5"  //nolint:gosec // policies ask for it by name
	"crypto/sha1" //nolint:gosec // likewise
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"
	"sigs.k8s.io/yaml"

	"github.com/preadmit/preadmit/analysis/internal/sample"
)

var commonFunctions = slices.Concat(resourceFunctions(), externalFunctions, imageFunctions, []function{
	digest("md5", "MD5", md5.New), digest("sha1", "SHA-1", sha1.New), digest("sha256", "SHA-256", sha256.New),
	{
		names: "json.unmarshal", parameters: []parameter{{"text", cel.DynType}}, result: cel.DynType,
		doc: "The value that a JSON text encodes. Every number in it is a double.",
		call: func(args arguments) (value any, err error) {
			err = json.Unmarshal([]byte(args.text(0)), &value)
			return value, err
		},
	},
	{
		names: "json.marshal", parameters: []parameter{{"value", cel.DynType}}, result: cel.StringType,
		doc: "A value as JSON.", call: marshal,
	},
	{
		names: "yaml.parse", parameters: texts("text"), result: cel.DynType,
		doc: "The value that a YAML text encodes. Every number in it is a double.",
		call: func(args arguments) (value any, err error) {
			err = yaml.Unmarshal([]byte(args.text(0)), &value)
			return value, err
		},
	},
	{
		names: "time.now", result: cel.TimestampType, doc: "The present time, also in a test.",
		call: func(arguments) (any, error) { return time.Now(), nil },
	},
	{
		names: "time.truncate", parameters: []parameter{{"time", cel.TimestampType}, {"unit", cel.DurationType}}, result: cel.TimestampType,
		doc: "A time, rounded down to a multiple of the unit.",
		call: func(args arguments) (any, error) {
			return args[0].Value().(time.Time).Truncate(args[1].Value().(time.Duration)), nil
		},
	},
	{
		names: "time.toCron", parameters: []parameter{{"time", cel.TimestampType}}, result: cel.StringType,
		doc: "The minute, hour, day, month and weekday of a time, as in a cron schedule. Sunday is 0.",
		call: func(args arguments) (any, error) {
			t := args[0].Value().(time.Time)
			return fmt.Sprintf("%d %d %d %d %d", t.Minute(), t.Hour(), t.Day(), t.Month(), t.Weekday()), nil
		},
	},
	{
		names: "math.round", parameters: []parameter{{"number", cel.DoubleType}, {"decimals", cel.IntType}}, result: cel.DoubleType,
		doc: "A number, rounded to so many decimals.",
		call: func(args arguments) (any, error) {
			scale := math.Pow10(int(args[1].(types.Int)))
			return math.Round(float64(args[0].(types.Double))*scale) / scale, nil
		},
	},
	{
		names: "random random.random", result: cel.StringType, doc: "Eight random small letters and digits. In a test they never vary.",
		call: func(arguments) (any, error) { return matching("[0-9a-z]{8}") },
	},
	{
		names: "random random.random", parameters: texts("pattern"), result: cel.StringType,
		doc:  "A random text that a regular expression matches. In a test it never varies.",
		call: func(args arguments) (any, error) { return matching(args.text(0)) },
	},
	{
		names:      "listObjToMap transform.listObjToMap",
		parameters: append([]parameter{{"keys", anyList}, {"values", anyList}}, texts("keyField", "valueField")...),
		result:     cel.MapType(cel.DynType, cel.DynType), call: zipFields,
		doc: "A map from a field of each object in one list to a field of the object at the same index in another.",
	},
	{
		names: "gzip.compress", parameters: []parameter{{"text", cel.DynType}}, result: cel.BytesType,
		doc: "A text, compressed with gzip.", call: compress,
	},
	{
		names: "gzip.decompress", parameters: []parameter{{"data", cel.BytesType}}, result: cel.StringType,
		doc: "The text in data that gzip has compressed.", call: decompress,
	},
})

// A ServiceAccount is the result of parseServiceAccount. Policies see the names of its fields.
type ServiceAccount struct{ Name, Namespace string }

var userFunctions = []function{{
	names: "parseServiceAccount user.parseServiceAccount", parameters: texts("username"), result: cel.ObjectType("kyverno.ServiceAccount"),
	doc: "The `Name` and `Namespace` in `system:serviceaccount:NAMESPACE:NAME`. Both are empty for any other user.",
	call: func(args arguments) (any, error) {
		var account ServiceAccount
		if rest, isAccount := strings.CutPrefix(args.text(0), "system:serviceaccount:"); isAccount && strings.Contains(rest, ":") {
			account.Namespace, account.Name, _ = strings.Cut(rest, ":")
		}
		return structAdapter().NativeToValue(account), nil
	},
}}

var generatingFunctions = []function{
	{
		names: "Apply apply", receiver: generatorType, result: cel.BoolType, doc: "Creates the objects in a namespace.",
		parameters: []parameter{{"namespace", cel.StringType}, {"objects", cel.ListType(anyObject)}},
	},
	{
		names: "Apply apply", receiver: ownGeneratorType, result: cel.BoolType, doc: "Creates the objects in the policy's namespace.",
		parameters: []parameter{{"objects", cel.ListType(anyObject)}},
	},
}

var verifyingFunctions = []function{
	{
		names: "verifyImageSignatures", parameters: append(texts("image"), parameter{"attestors", anyList}),
		result: cel.IntType, doc: "How many of the attestors have signed an image.",
	},
	{
		names:      "verifyAttestationSignatures",
		parameters: append(texts("image", "attestation"), parameter{"attestors", anyList}),
		result:     cel.IntType, doc: "How many of the attestors have signed an attestation of an image.",
	},
	{names: "getImageData", parameters: texts("image"), result: cel.DynType, doc: "The manifest and the configuration of an image."},
	{
		names: "extractPayload", parameters: texts("image", "attestation"), result: cel.DynType,
		doc: "The content of an attestation of an image, once it has been verified.",
	},
}

func digest(name, title string, newHash func() hash.Hash) function {
	return function{
		names: name + " hash." + name, parameters: texts("text"), result: cel.StringType,
		doc: "The " + title + " digest of a text, in hexadecimal with small letters.",
		call: func(args arguments) (any, error) {
			sum := newHash()
			sum.Write([]byte(args.text(0)))
			return hex.EncodeToString(sum.Sum(nil)), nil
		},
	}
}

func marshal(args arguments) (any, error) {
	value, err := args.native(0)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(value)
	return string(text), err
}

// matching gives the same text each time, so that a test does.
func matching(pattern string) (any, error) {
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, err
	}
	if matches := sample.Matches(pattern); len(matches) > 0 {
		return matches[0], nil
	}
	return nil, fmt.Errorf("no text was found that matches %q", pattern)
}

func zipFields(args arguments) (any, error) {
	keys, values := args[0].(traits.Lister), args[1].(traits.Lister)
	if keys.Size() != values.Size() {
		return nil, fmt.Errorf("listObjToMap must take lists of equal length. list1: %v, list2: %v", keys.Size(), values.Size())
	}
	zipped := map[string]any{}
	for i := range keys.Size().(types.Int) {
		keyed, isMap := keys.Get(i).(traits.Mapper)
		valued, isAlsoMap := values.Get(i).(traits.Mapper)
		if !isMap || !isAlsoMap {
			return nil, errors.New("listObjToMap must take lists of objects")
		}
		key, isText := keyed.Get(args[2]).(types.String)
		if !isText {
			return nil, fmt.Errorf("listObjToMap needs a string in the field %s of each key", args.text(2))
		}
		zipped[string(key)], _ = valued.Find(args[3])
	}
	return zipped, nil
}

func compress(args arguments) (any, error) {
	text, isText := args[0].(types.String)
	if !isText {
		return nil, fmt.Errorf("gzip.compress takes a string, not %s", args[0].Type().TypeName())
	}
	var data bytes.Buffer
	writer := gzip.NewWriter(&data)
	_, err := writer.Write([]byte(text))
	err = errors.Join(err, writer.Close())
	return data.Bytes(), err
}

// maxDecompressed keeps a few bytes in a test from filling the memory.
const maxDecompressed = 64 << 20

func decompress(args arguments) (any, error) {
	reader, err := gzip.NewReader(bytes.NewReader(args[0].(types.Bytes)))
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(reader, maxDecompressed+1))
	if len(text) > maxDecompressed {
		return nil, errors.New("gzip.decompress gives more than 64 MiB")
	}
	return string(text), err
}
