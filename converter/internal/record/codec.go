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
	c.Bools(&r.Coarse, &r.Incomplete, &r.TimedByWrapper)
	switch r.Kind {
	case KindBlock:
		present(&r.Block).code(c)
	case KindEtcdTrace, KindEtcdWarning, KindEtcdStats:
		present(&r.Etcd).code(c)
	case KindAudit, KindRequestLine:
		present(&r.Request).code(c)
	case KindEvent:
		present(&r.Event).code(c)
	case KindSQL:
		present(&r.SQL).code(c)
	}
}

func present[T Block | Etcd | Request | Event | SQL](part **T) *T {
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

func (e *Etcd) code(c *codec.Codec) {
	c.Strings(&e.LogID, &e.Operation, &e.Detail, &e.Request, &e.Response, &e.Prefix, &e.Expected, &e.Error, &e.Method, &e.Remote)
	for _, n := range [...]*int64{&e.RequestCount, &e.RequestSize, &e.ResponseCount, &e.ResponseSize} {
		codec.Int(c, n)
	}
	codec.Len(c, &e.Steps)
	for i := range e.Steps {
		step := &e.Steps[i]
		c.Strings(&step.Name, &step.Fields)
		codec.Int(c, &step.Duration)
		c.Bools(&step.Guessed)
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
	codec.Int(c, &e.Amount)
	c.Strings(&e.Request.Client, &e.Request.Group, &e.Request.Resource)
	codec.Int(c, &e.Request.FailureStatus)
}

func (s *SQL) code(c *codec.Codec) {
	c.Strings(&s.Verb, &s.Name, &s.Key, &s.RangeEnd)
	codec.Int(c, &s.Purpose)
}

func codeFields(c *codec.Codec, fields *[]Field) {
	codec.Len(c, fields)
	for i := range *fields {
		c.Strings(&(*fields)[i].Key, &(*fields)[i].Value)
	}
}
