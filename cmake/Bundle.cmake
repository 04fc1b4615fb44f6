# cupola_bundle(<target> <folder>)
#
# Puts the target's file in that folder of the archive that `make bundle` writes.
function(cupola_bundle target folder)
  install(PROGRAMS $<TARGET_FILE:${target}> DESTINATION ${folder} COMPONENT bundle EXCLUDE_FROM_ALL)
endfunction()
