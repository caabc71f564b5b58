vars:
  certificates:
    description: The DNS names of each certificate.
    default:
      web: [example.com, www.example.com]
      api: [api.example.com]

modules:
  ca:
    source: shellform:certificate
    vars: { common_name: Example CA, is_ca: true, valid_for: 3650d }

  ca_file:
    source: shellform:file
    vars:
      path: pki/ca.crt
      content: ${{ modules.ca.outputs.certificate }}

  certificate:
    source: shellform:certificate
    for_each: ${{ vars.certificates }}
    vars:
      common_name: ${{ each.key }}
      names: ${{ each.value }}
      ca: ${{ modules.ca.outputs }}

  # One file for both, so that a server never reads a key and a certificate that do not belong together.
  pem_file:
    source: shellform:file
    for_each: ${{ vars.certificates }}
    vars:
      path: pki/${{ each.key }}.pem
      content: ${{ modules.certificate[each.key].outputs.certificate + modules.certificate[each.key].outputs.private_key }}
      mode: 600

outputs:
  expires: ${{ modules.certificate.transformMap(name, certificate, certificate.outputs.expires) }}
