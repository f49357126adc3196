"use strict";
const { isSelected } = require("./shared.cjs");

// Jest 30 reads the paths, and earlier ones the objects.
module.exports = async (files) => ({ filtered: files.filter(isSelected).flatMap((test) => [test, { test }]) });
