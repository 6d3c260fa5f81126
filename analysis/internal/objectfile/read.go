// Package objectfile reads the Kubernetes objects that test, eval, drift and init put in a cluster or send to one.
package objectfile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/header"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Reader picks the objects out of files. Its zero value knows of no patch and of no foreign test format.
type Reader struct {
	// IsPatch reports whether a kustomization applies a file as a patch.
	IsPatch func(path string) bool
	IsTest  func(*source.Document) bool
	// IsDropped, if it is set, tells the documents that the program which reads the files passes over.
	IsDropped func(*source.Document) bool
	// Hosts are those whose documents must not be lost to a slip in their header.
	Hosts policy.Hosts
}

// Contents is what some files hold.
type Contents struct {
	Documents []*source.Document
	// Faults keep the files from being used, since a run without the document would check less than it seems to.
	Faults []*Fault
	// Notes tell of what was left out, and might have been meant as an object.
	Notes []string
}

// Fault says why a document cannot be sent to a cluster.
type Fault = source.Error

// Named reads a file that the user named, all of which must be of use.
func (r Reader) Named(file *source.File) Contents {
	var found Contents
	if source.IsForeign(file) {
		found.add(nil, &Fault{Location: source.Location{File: file}, Message: "this is Go code: name the CRD that is generated from it"})
		return found
	}
	for _, doc := range r.candidates(file) {
		found.add(doc, r.faultOf(doc))
	}
	return found
}

// Found reads the files of a folder or a glob. It leaves out patches, other fragments, and files that hold no object.
func (r Reader) Found(files ...*source.File) Contents {
	var found Contents
	for _, file := range files {
		if r.IsPatch != nil && r.IsPatch(file.Path) {
			continue
		}
		docs := r.candidates(file)
		// What has no header in a file of objects is most often the rest of one, after a stray separator.
		// A part cannot tell what else its file has, and so is held to the stricter rule.
		hasObjects := file.IsPart() ||
			slices.ContainsFunc(docs, func(doc *source.Document) bool { return r.isMeantAsObject(doc) && !doc.IsFragment() })
		for _, doc := range docs {
			switch {
			case doc.IsFragment():
				found.note(doc, "it is only part of a "+doc.Kind+", such as a patch")
			case hasObjects:
				found.add(doc, r.faultOf(doc))
			case doc.Root.At(0, "apiVersion") != nil && doc.Root.At(0, "metadata") != nil:
				found.note(doc, "it is a YAML list, which kubectl does not read: put `---` between the objects")
			case doc.Err != nil && !doc.Templated():
				found.note(doc, "it has no `apiVersion` or `kind`, and cannot be read: "+doc.Err.Message)
			}
		}
	}
	return found
}

// Rendered reads the output of helm or kustomize. Those send an object that repeats a key, so that is no fault here.
func (r Reader) Rendered(file *source.File) Contents {
	var found Contents
	for _, doc := range r.candidates(file) {
		if fault := r.HeaderFault(doc); fault != nil {
			found.Faults = append(found.Faults, fault)
		} else if isObject(doc) {
			found.Documents = append(found.Documents, doc)
		}
	}
	return found
}

// candidates leaves out the documents that are empty or for a tool, and are never sent to a cluster.
func (r Reader) candidates(file *source.File) []*source.Document {
	return slices.DeleteFunc(slices.Clone(file.Documents()), func(doc *source.Document) bool {
		isEmpty := doc.Root != nil && doc.Root.Kind != source.Scalar && len(doc.Root.Children) == 0 && !doc.Templated()
		return isEmpty || r.IsForTool(doc) || r.IsDropped != nil && r.IsDropped(doc)
	})
}

// IsForTool reports whether a document is a test or a part of a kustomization, which no API serves.
func (r Reader) IsForTool(doc *source.Document) bool {
	return doc.APIVersion == "preadmit/v1" || doc.APIVersion == "builtin" || doc.Group() == "kustomize.config.k8s.io" ||
		r.IsTest != nil && r.IsTest(doc)
}

func (c *Contents) add(doc *source.Document, fault *Fault) {
	if fault != nil {
		c.Faults = append(c.Faults, fault)
	} else {
		c.Documents = append(c.Documents, doc)
	}
}

func (c *Contents) note(doc *source.Document, why string) {
	c.Notes = append(c.Notes, fmt.Sprintf("the document at %s is left out: %s", Place(doc), why))
}

// Place names a document for a message, by its folder, its file and its line.
func Place(doc *source.Document) string {
	folder, name := filepath.Split(doc.File.Path)
	return fmt.Sprintf("%s/%s:%d", filepath.Base(folder), name, doc.File.Position(doc.Span.Start).Line)
}

// Objects gives the documents as the evaluator takes them, or else the first fault.
func (c Contents) Objects() ([]admission.Object, error) {
	if len(c.Faults) > 0 {
		return nil, c.Faults[0]
	}
	objects := make([]admission.Object, len(c.Documents))
	for i, doc := range c.Documents {
		objects[i] = ObjectOf(doc)
	}
	return objects, nil
}

// ObjectOf gives a document as the evaluator takes it.
func ObjectOf(doc *source.Document) admission.Object {
	return admission.Object{Value: doc.Value(), Origin: doc.Root}
}

func isObject(doc *source.Document) bool { return doc.APIVersion != "" && doc.Kind != "" }

func (r Reader) isMeantAsObject(doc *source.Document) bool {
	hasHeader := doc.APIVersion != "" || doc.Kind != ""
	return isObject(doc) || hasHeader && (doc.Err != nil || doc.Root.Get("metadata") != nil) || header.Check(r.Hosts, doc) != nil ||
		doc.CutOff() != nil
}

// HeaderFault finds what hides a document's kind: broken YAML, or a slip in the header of a policy, a binding or a CRD.
func (r Reader) HeaderFault(doc *source.Document) *Fault {
	if doc.Err != nil {
		return doc.Err
	}
	if slip := header.Check(r.Hosts, doc); slip != nil {
		return &Fault{Location: slip.Location, Message: slip.Message}
	}
	return nil
}

func (r Reader) faultOf(doc *source.Document) *Fault {
	if doc.Templated() {
		at := source.Location{File: doc.File, Span: source.Span{Start: doc.Span.Start, End: doc.Span.Start}}
		if doc.Root != nil {
			at = doc.Root.Head()
		}
		return &Fault{Location: at, Message: "this is a template, which must be rendered: " +
			"give what `helm template` makes of it, or in a test name its chart, as in {chart: PATH, values: FILE}"}
	}
	if fault := cmp.Or(doc.CutOff(), r.HeaderFault(doc)); fault != nil {
		return fault
	}
	if !isObject(doc) {
		return &Fault{Location: doc.Root.Head(), Message: "an object needs both `apiVersion` and `kind`: add them, or remove a stray `---`"}
	}
	for _, twins := range doc.Duplicates {
		if !losesNothing(doc, twins) {
			first := twins.First.Line()
			return &Fault{Location: twins.Second.Head(),
				Message: fmt.Sprintf("the key `%s` is given twice, so the value on line %d would be lost: keep one",
					twins.Second.Text, first)}
		}
	}
	return nil
}

// losesNothing reports whether a repeated key is the same line twice, as a chart's labels often are.
func losesNothing(doc *source.Document, twins source.Duplicate) bool {
	lineFrom := func(key *source.Node) source.Location {
		return source.Location{File: doc.File, Span: source.Span{Start: key.Span.Start, End: doc.File.LineAround(key.Span.Start).End}}
	}
	kept, line := doc.Root.Innermost(twins.Second.Span.Start), lineFrom(twins.Second)
	return !kept.IsNull() && line.Span.Covers(kept.Span) && line.Text() == lineFrom(twins.First).Text()
}

// DocumentOf presents an object as a document, also where it is written inline in another.
func DocumentOf(object *source.Node) *source.Document {
	if object == object.Doc.Root {
		return object.Doc
	}
	return source.Embedded(object)
}
