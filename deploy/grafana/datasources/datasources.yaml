apiVersion: 1
datasources:
  - name: Tempo
    type: tempo
    uid: tempo # the links that hindspan export prints use this
    access: proxy
    url: http://tempo:3200
    isDefault: true
  - name: Jaeger
    type: jaeger
    uid: jaeger
    access: proxy
    url: http://jaeger:16686
