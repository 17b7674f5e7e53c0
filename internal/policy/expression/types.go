package expression

import (
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiservercel "k8s.io/apiserver/pkg/cel"
)

// declare returns the CEL type of the JSON form of a Go type, which must not be recursive.
func declare(t reflect.Type) *apiservercel.DeclType {
	switch {
	case t == reflect.TypeFor[metav1.Time]():
		// A time is a string here, as it is in the untyped objects that it is compared with.
		return apiservercel.StringType
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()):
		return apiservercel.DynType
	}
	switch t.Kind() {
	case reflect.Pointer:
		return declare(t.Elem())
	case reflect.String:
		return apiservercel.StringType
	case reflect.Bool:
		return apiservercel.BoolType
	case reflect.Int32, reflect.Int64:
		return apiservercel.IntType
	case reflect.Slice:
		return apiservercel.NewListType(declare(t.Elem()), -1)
	case reflect.Map:
		return apiservercel.NewMapType(apiservercel.StringType, declare(t.Elem()), -1)
	case reflect.Struct:
		return apiservercel.NewObjectType(path.Base(t.PkgPath())+"."+t.Name(), declareFields(t))
	default:
		return apiservercel.DynType
	}
}

func declareFields(t reflect.Type) map[string]*apiservercel.DeclField {
	fields := map[string]*apiservercel.DeclField{}
	for f := range t.Fields() {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case name == "" && f.Anonymous:
			maps.Copy(fields, declareFields(f.Type))
		case name != "" && name != "-":
			fields[name] = apiservercel.NewDeclField(name, declare(f.Type), false, nil, nil)
		}
	}
	return fields
}
