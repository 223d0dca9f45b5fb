// Runs one measurement in a fresh process, so that ours and its baseline start equally cold.
const [file, name, input] = process.argv.slice(2);
const result = await (await import(`./jobs/${file}.mjs`))[name](JSON.parse(input));
process.stdout.write(JSON.stringify(result), () => process.exit(0));
