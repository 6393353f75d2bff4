# weft_embed_viewer(TARGET SOURCE) bundles web/ and has SOURCE, a file of TARGET, include the result.
# The packages that this needs are installed in the build folder.
function(weft_embed_viewer target source)
  find_program(NPM npm REQUIRED)
  set(web "${PROJECT_SOURCE_DIR}/web")
  set(out "${PROJECT_BINARY_DIR}/web")
  file(MAKE_DIRECTORY "${out}")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${web}/src/*")

  add_custom_command(
    OUTPUT "${out}/packages.stamp"
    COMMAND "${CMAKE_COMMAND}" -E copy package.json package-lock.json "${out}"
    COMMAND "${NPM}" ci --prefix "${out}" --engine-strict --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund --loglevel=error
    COMMAND "${CMAKE_COMMAND}" -E touch "${out}/packages.stamp"
    DEPENDS "${PROJECT_SOURCE_DIR}/package-lock.json"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    COMMENT "Installing the viewer's packages from npm"
    VERBATIM)

  set(bundle "${out}/main.js" "${out}/editor.js" "${out}/page.js" "${out}/main.css" "${out}/index.html")
  add_custom_command(
    OUTPUT ${bundle}
    COMMAND "${CMAKE_COMMAND}" -E env "NODE_PATH=${out}/node_modules" "${out}/node_modules/.bin/esbuild"
            "${web}/src/main.tsx" "${web}/src/editor.ts" "${web}/src/page.tsx" --external:./editor.js
            "--banner:js=//# allFunctionsCalledOnLoad" --bundle --format=esm --minify --target=es2024 --log-level=warning "--outdir=${out}"
    COMMAND "${CMAKE_COMMAND}" -E copy "${web}/src/index.html" "${out}"
    DEPENDS ${sources} "${out}/packages.stamp"
    COMMENT "Bundling the viewer"
    VERBATIM)

  set_source_files_properties(${source} PROPERTIES
    OBJECT_DEPENDS "${bundle}" COMPILE_OPTIONS "--embed-dir=${out}")
  target_sources(${target} PRIVATE ${bundle})
endfunction()
