package dra

import (
	"sync"

	"github.com/google/cel-go/cel"
	resourceapi "k8s.io/api/resource/v1"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// declareDevice repeats the server's declaration, which it makes for its own version alone.
func declareDevice(d *policy.Declarer) *cel.Type {
	const most = resourceapi.ResourceSliceMaxAttributesAndCapacitiesPerDevice
	byDomainAndName := func(value *apiservercel.DeclType) *apiservercel.DeclType {
		return apiservercel.NewMapType(apiservercel.StringType, apiservercel.NewMapType(apiservercel.StringType, value, most), most)
	}
	fieldTypes := map[string]*apiservercel.DeclType{
		"driver":     apiservercel.StringType,
		"attributes": byDomainAndName(apiservercel.AnyType),
		"capacity":   byDomainAndName(apiservercel.QuantityDeclType),
	}
	if d.Minor >= release.MultipleAllocations.Since() { // The feature DRAConsumableCapacity is then on by default.
		fieldTypes["allowMultipleAllocations"] = apiservercel.BoolType
	}
	fields := map[string]*apiservercel.DeclField{}
	for name, fieldType := range fieldTypes {
		fields[name] = apiservercel.NewDeclField(name, fieldType, true, nil, nil)
	}
	return d.Object(apiservercel.NewObjectType("kubernetes.DRADevice", fields))
}

var deviceType = sync.OnceValue(func() *schema.Type {
	type object = map[string]any
	const lookUp = " They are by domain, which is the driver's name unless the device gives another, and then by name." +
		" An unknown domain is an empty map, and an unknown name is an error."
	byDomainAndName := func(description string, value object) object {
		return object{
			"type": "object", "description": description + lookUp, "x-cel-every-key": true,
			"additionalProperties": object{"type": "object", "additionalProperties": value},
		}
	}
	return schema.Variable("Device", object{"type": "object", "properties": object{
		"driver":     object{"type": "string", "description": "The name of the driver that offers the device, such as gpu.example.com."},
		"attributes": byDomainAndName("The device's properties, each an int, a bool, a string or a Semver.", object{}),
		"capacity": byDomainAndName("How much the device has of something, such as memory. Compare amounts with compareTo(quantity(...)).",
			object{"x-cel-type": apiservercel.QuantityType.TypeName()}),
		"allowMultipleAllocations": object{"type": "boolean", "description": "Whether several claims can share the device."},
	}})
})

// subjectsOf gives the device that an unguarded read trips over: one of a driver that the author has not thought of.
// A request sees only the devices that its class selects.
func subjectsOf(site *policy.Site, world *lookup.World) []*policy.Subject {
	subject := &policy.Subject{Noun: "device of another driver", Type: deviceType(), Bare: true, Advice: "test `device.driver`"}
	if site.Owner.Doc.Kind == deviceClass.Kind {
		return []*policy.Subject{subject}
	}
	class := classOf(site, world)
	if class == nil || class.Partial {
		subject.Doubt = "there is no need if its DeviceClass does, which is not in the workspace or is a template"
	}
	if class != nil {
		subject.Before = func(*policy.Site) (selectors []string) {
			for _, node := range policy.Descend(class.Root, "spec."+selectorsPath) {
				selectors = append(selectors, node.Str())
			}
			return selectors
		}
	}
	return []*policy.Subject{subject}
}

const selectorsPath = "selectors.*.cel.expression"

// classOf finds the class that a request names, or gives nil.
func classOf(site *policy.Site, world *lookup.World) *source.Document {
	if name := site.Owner.Get("deviceClassName").Str(); name != "" {
		return world.Named(deviceClass, name)
	}
	return nil
}
