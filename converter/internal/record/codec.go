package record

import "github.com/hindspan/hindspan/internal/base/codec"

// Append packs r, apart from its Origin and Moved, onto buffer.
func (r *Record) Append(buffer []byte) []byte {
	c := codec.Writer(buffer)
	r.code(&c)
	return c.Bytes()
}

// Decode unpacks what Append packed.
func Decode(data string) *Record {
	c := codec.Reader(data)
	r := new(Record)
	r.code(&c)
	return r
}

func (r *Record) code(c *codec.Codec) {
	codec.Int(c, &r.Kind)
	c.Uint(&r.ID)
	codec.Int(c, &r.Line)
	codec.Int(c, &r.Start)
	codec.Int(c, &r.Duration)
	c.Bools(&r.Coarse, &r.Incomplete)
	switch r.Kind {
	case KindBlock:
		present(&r.Block).code(c)
	case KindEtcdTrace, KindEtcdWarning, KindEtcdStats:
		present(&r.Etcd).code(c, r.Kind)
	case KindAudit, KindRequestLine:
		present(&r.Request).code(c)
	case KindEvent:
		present(&r.Event).code(c)
	}
}

func present[T Block | Etcd | Request | Event](part **T) *T {
	if *part == nil {
		*part = new(T)
	}
	return *part
}

func (b *Block) code(c *codec.Codec) {
	c.Strings(&b.LogID, &b.Name, &b.Fields)
	codec.Int(c, &b.Lag)
	c.Bools(&b.StartDerived)
	codec.Len(c, &b.Items)
	for i := range b.Items {
		item := &b.Items[i]
		c.Strings(&item.Name, &item.Fields)
		codec.Int(c, &item.At)
		codec.Int(c, &item.Duration)
		codec.Int(c, &item.Depth)
		c.Bools(&item.Nested, &item.Guessed)
	}
}

func (e *Etcd) code(c *codec.Codec, kind Kind) {
	switch kind {
	case KindEtcdTrace:
		c.Strings(&e.LogID, &e.Operation, &e.Detail)
		codec.Len(c, &e.Steps)
		for i := range e.Steps {
			c.Strings(&e.Steps[i].Name, &e.Steps[i].Fields)
			codec.Int(c, &e.Steps[i].Duration)
			c.Bools(&e.Steps[i].Guessed)
		}
	case KindEtcdWarning:
		c.Strings(&e.Request, &e.Response, &e.Prefix, &e.Expected, &e.Error)
	default:
		c.Strings(&e.Request, &e.Method, &e.Remote)
		codec.Int(c, &e.RequestCount)
		codec.Int(c, &e.RequestSize)
		codec.Int(c, &e.ResponseCount)
		codec.Int(c, &e.ResponseSize)
	}
}

func (r *Request) code(c *codec.Codec) {
	c.Strings(&r.AuditID, &r.Verb, &r.URI, &r.User, &r.UserAgent, &r.Client, &r.Message)
	codec.Int(c, &r.Status)
	c.Bools(&r.Hijacked)
	codeFields(c, &r.Fields)
}

func (e *Event) code(c *codec.Codec) {
	codec.Int(c, &e.Type)
	c.Strings((*string)(&e.Signal), &e.Message, (*string)(&e.Subject.Type), &e.Subject.Name, &e.AuditID)
	codeFields(c, &e.Fields)
}

func codeFields(c *codec.Codec, fields *[]Field) {
	codec.Len(c, fields)
	for i := range *fields {
		c.Strings(&(*fields)[i].Key, &(*fields)[i].Value)
	}
}
