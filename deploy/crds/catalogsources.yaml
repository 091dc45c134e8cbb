# Generated from src/types by `npm run generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: catalogsources.operators.coreos.com
spec:
  group: operators.coreos.com
  scope: Namespaced
  names:
    kind: CatalogSource
    listKind: CatalogSourceList
    plural: catalogsources
    singular: catalogsource
    shortNames:
      - catsrc
    categories:
      - olm
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - sourceType
              description: Where a catalog of operators is read from.
              properties:
                sourceType:
                  type: string
                  description: '`grpc` for an image or an address, `configmap` or `internal` for a ConfigMap.'
                image:
                  description: A catalog image. It is used in preference to `address`.
                  type: string
                address:
                  description: The `host:port` of a registry gRPC server.
                  type: string
                configMap:
                  description: A ConfigMap in this namespace that holds the catalog.
                  type: string
                secrets:
                  description: Pull secrets in this namespace, for the catalog image and its bundle images.
                  type: array
                  items:
                    type: string
                priority:
                  description: Among catalogs that offer a dependency, the highest comes first.
                  type: integer
                updateStrategy:
                  type: object
                  properties:
                    registryPoll:
                      type: object
                      properties:
                        interval:
                          description: How often to look for a new image, such as `60m`.
                          type: string
                grpcPodConfig:
                  description: Weir runs no catalog pod, so only `extractContent.catalogDir` has an effect.
                  type: object
                  properties:
                    extractContent:
                      type: object
                      required:
                        - catalogDir
                      properties:
                        catalogDir:
                          type: string
                          description: The folder of the image that holds the catalog.
                        cacheDir:
                          type: string
                  x-kubernetes-preserve-unknown-fields: true
                displayName:
                  type: string
                description:
                  type: string
                publisher:
                  type: string
                icon:
                  type: object
                  required:
                    - base64data
                    - mediatype
                  properties:
                    base64data:
                      type: string
                    mediatype:
                      type: string
            status:
              type: object
              properties:
                reason:
                  type: string
                message:
                  description: Why the catalog cannot be read.
                  type: string
                connectionState:
                  type: object
                  required:
                    - lastObservedState
                  properties:
                    lastObservedState:
                      type: string
                      description: '`READY` once the catalog has been read.'
                    address:
                      type: string
                    lastConnect:
                      type: string
                      format: date-time
                latestImageRegistryPoll:
                  type: string
                  format: date-time
                configMapReference:
                  type: object
                  required:
                    - name
                    - namespace
                  properties:
                    name:
                      type: string
                    namespace:
                      type: string
                    uid:
                      type: string
                    resourceVersion:
                      type: string
                    lastUpdateTime:
                      type: string
                      format: date-time
                registryService:
                  type: object
                  properties:
                    protocol:
                      type: string
                    serviceName:
                      type: string
                    serviceNamespace:
                      type: string
                    port:
                      type: string
                    createdAt:
                      type: string
                      format: date-time
                conditions:
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
      subresources:
        status: {}
      additionalPrinterColumns:
        - type: string
          name: Display
          jsonPath: .spec.displayName
        - type: string
          name: Type
          jsonPath: .spec.sourceType
        - type: string
          name: Publisher
          jsonPath: .spec.publisher
        - type: date
          name: Age
          jsonPath: .metadata.creationTimestamp
